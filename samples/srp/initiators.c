// SPDX-License-Identifier: GPL-2.0-only
/* Who may log in. On RoCE an IP address is a GID too, so the list holds only GIDs. */

#include <linux/inet.h>
#include <linux/module.h>
#include <linux/slab.h>

#include "target.h"

#define MAX_INITIATORS 64

static char *initiators = "";
module_param(initiators, charp, 0444);
MODULE_PARM_DESC(initiators, "The IP addresses and port GIDs that may log in, with commas; or any");

static ib_gid_t allowed[MAX_INITIATORS];
static u32 nallowed;
static bool anybody;

static bool parse_ip(const char *text, ib_gid_t *gid)
{
	ibt_ip_addr_t ip;

	if (in4_pton(text, -1, (u8 *)&ip.un, '\0', NULL))
		ip.family = AF_INET;
	else if (in6_pton(text, -1, (u8 *)&ip.un, '\0', NULL))
		ip.family = AF_INET6;
	else
		return false;
	*gid = ibt_ip_to_gid(&ip);
	return true;
}

/* A GID is written as an IPv6 address, or as the 32 digits that ib_srp takes. */
static bool parse_digits(const char *text, ib_gid_t *gid)
{
	if (!strncasecmp(text, "0x", 2))
		text += 2;
	if (strspn(text, "0123456789abcdefABCDEF") != 32 || text[32])
		return false;
	return sscanf(text, "%16llx%16llx", &gid->gid_prefix, &gid->gid_guid) == 2;
}

static int allow(const char *text)
{
	ib_gid_t gid;

	if (!strcasecmp(text, "any")) {
		anybody = true;
		return 0;
	}
	if (!parse_ip(text, &gid) && !parse_digits(text, &gid)) {
		pr_err("initiators: '%*pE' is not an IP address, a GID or 'any'\n",
		       (int)strlen(text), text);
		return -EINVAL;
	}
	if (nallowed == MAX_INITIATORS) {
		pr_err("initiators: there are more than %d\n", MAX_INITIATORS);
		return -E2BIG;
	}
	allowed[nallowed++] = gid;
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
