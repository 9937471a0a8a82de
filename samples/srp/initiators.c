// SPDX-License-Identifier: GPL-2.0-only
/* Who may log in. On RoCE an IP address is a GID too, so the list holds only GIDs. */

#include <linux/inet.h>
#include <linux/module.h>
#include <linux/slab.h>
#if __has_include(<linux/hex.h>)
#include <linux/hex.h>
#endif

#include "target.h"

#define MAX_INITIATORS 64

static char *initiators = "";
module_param(initiators, charp, 0444);
MODULE_PARM_DESC(initiators, "The IP addresses and port GIDs that may log in, with commas; or any");

static ib_gid_t allowed[MAX_INITIATORS];
static u32 nallowed;
static bool anybody;

/* A GID is written as an IPv6 address, or as the 32 digits that ib_srp takes. */
static bool parse_address(const char *text, ibt_ip_addr_t *ip)
{
	u8 *bytes = (u8 *)&ip->un;

	ip->family = AF_INET;
	if (in4_pton(text, -1, bytes, '\0', NULL))
		return true;

	ip->family = AF_INET6;
	if (in6_pton(text, -1, bytes, '\0', NULL))
		return true;
	if (!strncasecmp(text, "0x", 2))
		text += 2;
	return strlen(text) == 2 * sizeof(ib_gid_t) && !hex2bin(bytes, text, sizeof(ib_gid_t));
}

static int allow(const char *text)
{
	ibt_ip_addr_t ip;

	if (!strcasecmp(text, "any")) {
		anybody = true;
		return 0;
	}
	if (!parse_address(text, &ip)) {
		pr_err("initiators: '%*pE' is not an IP address, a GID or 'any'\n",
		       (int)strlen(text), text);
		return -EINVAL;
	}
	if (nallowed == MAX_INITIATORS) {
		pr_err("initiators: there are more than %d\n", MAX_INITIATORS);
		return -E2BIG;
	}
	allowed[nallowed++] = ibt_ip_to_gid(&ip);
	return 0;
}

int initiators_parse(void)
{
	char *copy = kstrdup(initiators, GFP_KERNEL), *rest = copy, *item;
	int err = copy ? 0 : -ENOMEM;

	while (!err && (item = strsep(&rest, ", \t\n")))
		if (*item)
			err = allow(item);
	kfree(copy);
	if (!err && !anybody && !nallowed)
		pr_warn("nobody can log in, since the parameter 'initiators' is empty\n");
	return err;
}

/* It logs a refusal, in a form that can go into the list. */
bool initiator_is_allowed(ib_gid_t gid)
{
	ibt_ip_addr_t ip = ibt_gid_to_ip(gid);
	u32 i;

	if (anybody)
		return true;
	for (i = 0; i < nallowed; i++)
		if (!memcmp(&allowed[i], &gid, sizeof(gid)))
			return true;

	if (ip.family == AF_INET)
		pr_warn_ratelimited("refused %pI4, which is not in 'initiators'\n", &ip.un);
	else
		pr_warn_ratelimited("refused %pI6c, which is not in 'initiators'\n", &ip.un);
	return false;
}
