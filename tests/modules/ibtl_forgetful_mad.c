// SPDX-License-Identifier: GPL-2.0-only
/* A client of ibmf that leaves its callbacks, a transaction and a message behind. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/module.h>
#include <rdma/ib_mad.h>
#include <ibtl/ibmf.h>

#include "subnet/subnet.h"

#define ABSENT_LID 0x100

static void on_message(ibmf_handle_t hdl, ibmf_msg_t *msg, void *arg)
{
	pr_info("callback ran\n");
}

static int __init forgetful_init(void)
{
	ibmf_register_info_t info = { SUBNET_GUID(0), 1, VENDOR_09_MANAGER_AGENT };
	struct ib_mad_hdr hdr = { 1, 0x09, 1, IB_MGMT_METHOD_GET };
	ibmf_retrans_t retrans = { 0, 3000 * USEC_PER_SEC };
	ibmf_msg_t *sent, *held;
	ibmf_impl_caps_t caps;
	ibmf_handle_t hdl;

	if (ibmf_register(&info, IBMF_VERSION, 0, NULL, NULL, &hdl, &caps) ||
	    ibmf_setup_async_cb(hdl, IBMF_QP_HANDLE_DEFAULT, on_message, NULL, 0) ||
	    ibmf_alloc_msg(hdl, IBMF_ALLOC_SLEEP, &held) ||
	    ibmf_alloc_msg(hdl, IBMF_ALLOC_SLEEP, &sent))
		return -ENODEV;

	sent->im_local_addr = (ibmf_addr_info_t){
		.ia_remote_lid = ABSENT_LID,
		.ia_remote_qno = 1,
		.ia_p_key = IB_DEFAULT_PKEY_FULL,
		.ia_q_key = IB_QP1_QKEY,
	};
	sent->im_msgbufs_send.im_bufs_mad_hdr = (void *)&hdr;
	if (ibmf_msg_transport(hdl, IBMF_QP_HANDLE_DEFAULT, sent, &retrans, on_message, NULL,
			       IBMF_MSG_TRANS_FLAG_SEQ))
		return -EIO;
	return 0;
}
module_init(forgetful_init);

static void __exit forgetful_exit(void)
{
}
module_exit(forgetful_exit);

MODULE_DESCRIPTION("A client of ibmf that forgets to unregister");
MODULE_LICENSE("GPL");
