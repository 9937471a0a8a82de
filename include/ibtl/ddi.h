/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel services that illumos' drivers use around the ibt_* calls, for porting those drivers.
 * docs/porting.md describes them. This takes over some of Linux's names, so include it last.
 */
#ifndef _IBTL_DDI_H
#define _IBTL_DDI_H

#include <ibtl/ibdma.h>
#include <ibtl/ibmf.h>
#include <ibtl/ibtl.h>

#include <ibtl/ddi_atomic.h>
#include <ibtl/ddi_condvar.h>
#include <ibtl/ddi_kmem.h>
#include <ibtl/ddi_list.h>
#include <ibtl/ddi_lock.h>
#include <ibtl/ddi_log.h>
#include <ibtl/ddi_taskq.h>
#include <ibtl/ddi_time.h>
#include <ibtl/ddi_types.h>
#include <ibtl/ddi_vmem.h>

/* The headers above need Linux's meaning of these names. */
#undef mutex_init
#undef mutex_destroy
#undef kmem_cache_create
#undef kmem_cache_alloc
#undef kmem_cache_free
#undef kmem_cache_destroy
#define mutex_init(mutex, ...)			ddi_mutex_init(mutex, #mutex)
#define mutex_destroy				ddi_mutex_destroy
#define kmem_cache_create			ddi_kmem_cache_create
#define kmem_cache_alloc			ddi_kmem_cache_alloc
#define kmem_cache_free				ddi_kmem_cache_free
#define kmem_cache_destroy			ddi_kmem_cache_destroy

/* Drivers compare signed with unsigned values, which Linux's own refuse. */
#undef min
#undef max
#define min(a, b) min_t(typeof((a) + (b)), a, b)
#define max(a, b) max_t(typeof((a) + (b)), a, b)

/* illumos' storage frameworks have a state of this name. */
#undef TASK_IDLE

static inline ibt_status_t ddi_ibt_attach(ibt_clnt_modinfo_t *modinfo, dev_info_t *dev, void *priv,
					  ibt_clnt_hdl_t *clnt)
{
	return __ibt_attach_usable(modinfo, dev, priv, clnt, THIS_MODULE);
}

static inline int ddi_ibt_hw_is_present(void)
{
	return ibt_get_usable_hca_list(NULL) > 0;
}

/* A driver sees only the HCAs that are as illumos' always are. */
#undef ibt_attach
#define ibt_attach		ddi_ibt_attach
#define ibt_get_hca_list	ibt_get_usable_hca_list
#define ibt_hw_is_present	ddi_ibt_hw_is_present

#endif /* _IBTL_DDI_H */
