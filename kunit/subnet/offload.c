// SPDX-License-Identifier: GPL-2.0-only
/* What a card does to TCP and UDP over IPv4. It leaves other packets alone. */

#include <linux/ip.h>
#include <linux/tcp.h>
#include <linux/udp.h>
#include <net/checksum.h>
#include <net/ip.h>

#include "node.h"

#define IPOIB_HEADER 4

static struct iphdr *ip_header(u8 *packet, u32 len)
{
	struct iphdr *ip = (void *)packet + IPOIB_HEADER;
	u32 headers = IPOIB_HEADER + sizeof(*ip);

	if (len < headers || *(__be16 *)packet != htons(ETH_P_IP) || ip->ihl != sizeof(*ip) / 4)
		return NULL;
	if (ip->protocol == IPPROTO_TCP && len >= headers + sizeof(struct tcphdr))
		return ip;
	return ip->protocol == IPPROTO_UDP && len >= headers + sizeof(struct udphdr) ? ip : NULL;
}

static __sum16 sum_of(const struct iphdr *ip, u32 packet_len)
{
	u32 len = packet_len - IPOIB_HEADER - sizeof(*ip);

	return csum_tcpudp_magic(ip->saddr, ip->daddr, len, ip->protocol,
				 csum_partial(ip + 1, len, 0));
}

void node_fill_checksums(u8 *packet, u32 len)
{
	struct iphdr *ip = ip_header(packet, len);
	__sum16 *check;

	if (!ip)
		return;

	check = ip->protocol == IPPROTO_TCP ? &((struct tcphdr *)(ip + 1))->check :
					      &((struct udphdr *)(ip + 1))->check;
	*check = 0;
	*check = sum_of(ip, len) ?: CSUM_MANGLED_0;
	ip->check = 0;
	ip->check = ip_fast_csum(ip, ip->ihl);
}

bool node_checksums_are_right(u8 *packet, u32 len)
{
	struct iphdr *ip = ip_header(packet, len);

	return ip && !ip_fast_csum(ip, ip->ihl) && !sum_of(ip, len);
}

/* For the datagram @index of a large send. */
void node_adjust_headers(u8 *packet, u32 len, u32 index, u32 mss)
{
	struct iphdr *ip = ip_header(packet, len);

	if (WARN(!ip || ip->protocol != IPPROTO_TCP, "a large send lacks its headers\n"))
		return;

	ip->tot_len = htons(len - IPOIB_HEADER);
	be16_add_cpu(&ip->id, index);
	be32_add_cpu(&((struct tcphdr *)(ip + 1))->seq, index * mss);
}
