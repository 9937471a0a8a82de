// SPDX-License-Identifier: GPL-2.0-only
/* Keeps the best source in an IP subnet or a partition, as ports and addresses come and go. */
#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include <linux/inet.h>
#include <linux/module.h>
#include <ibtl/ibtl.h>

static char *subnet = "", *pkey = "", best[4 * IB_DEVICE_NAME_MAX + 32];
module_param(subnet, charp, 0444);
MODULE_PARM_DESC(subnet, "Such as 192.0.2.0/24");
module_param(pkey, charp, 0444);
MODULE_PARM_DESC(pkey, "A partition, in hex");
module_param_string(best, best, sizeof(best), 0444);
MODULE_PARM_DESC(best, "Reads as IBDEV PORT GID_SLOT PKEY_SLOT, or none");

static struct ibt_source_watch *watch;

static void choose(void *priv, const struct ibt_source *source, uint_t count)
{
	kernel_param_lock(THIS_MODULE);
	if (count)
		snprintf(best, sizeof(best), "%*pE %u %u %u", (int)strlen(source->ibdev_name),
			 source->ibdev_name, source->port, source->gid_index, source->pkey_index);
	else
		strscpy(best, "none", sizeof(best));
	kernel_param_unlock(THIS_MODULE);
}

static bool parse_subnet(const char *text, struct ibt_source_filter *filter)
{
	bool ipv6 = strchr(text, ':');

	filter->subnet.family = ipv6 ? AF_INET6 : AF_INET;
	filter->prefix_len = ipv6 ? 128 : 32;
	return (ipv6 ? in6_pton : in4_pton)(text, -1, (u8 *)&filter->subnet.un, '/', &text) &&
	       (!*text || !kstrtou8(text + 1, 10, &filter->prefix_len)) &&
	       filter->prefix_len <= (ipv6 ? 128 : 32);
}

static int __init rails_init(void)
{
	struct ibt_source_filter filter = {};

	if (*subnet && !parse_subnet(strim(subnet), &filter)) {
		pr_err("subnet must be an IP address and a length, as in 192.0.2.0/24\n");
		return -EINVAL;
	}
	if (*pkey && (kstrtou16(strim(pkey), 16, &filter.pkey) || !(filter.pkey & 0x7fff))) {
		pr_err("pkey must be 1 to ffff in hex, other than 8000\n");
		return -EINVAL;
	}
	return ibt_status_to_errno(ibt_watch_sources(&filter, choose, NULL, &watch));
}
module_init(rails_init);

static void __exit rails_exit(void)
{
	ibt_unwatch_sources(watch);
}
module_exit(rails_exit);

MODULE_DESCRIPTION("Keeps the best source for a subnet or a partition");
MODULE_LICENSE("GPL");
