// SPDX-License-Identifier: GPL-2.0-only
/*
 * dm_client DEVICE LID [METHOD ATTRIBUTE MODIFIER]...: prints each reply in hex, and shares no
 * code with ibtl. With no request it holds the class's Get until it is killed.
 */

#include <endian.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>
#include <infiniband/umad.h>
#include <infiniband/umad_types.h>

#define REQUIRE(right) ((right) ? (void)0 : err(1, "line %d: not so: %s", __LINE__, #right))
#define WAIT_MS 30000

static void ask(int port, int agent, int lid, char **words)
{
	void *buffer = umad_alloc(1, umad_size() + sizeof(struct umad_packet));
	struct umad_hdr *hdr = umad_get_mad(buffer);
	int i, len = sizeof(struct umad_packet);

	*hdr = (struct umad_hdr){
		.base_version = UMAD_BASE_VERSION,
		.mgmt_class = UMAD_CLASS_DEVICE_MGMT,
		.class_version = 1,
		.method = strtoul(words[0], NULL, 0),
		.tid = htobe64(0x12345678),
		.attr_id = htobe16(strtoul(words[1], NULL, 0)),
		.attr_mod = htobe32(strtoul(words[2], NULL, 0)),
	};
	umad_set_addr(buffer, lid, 1, 0, UMAD_QKEY);
	REQUIRE(!umad_send(port, agent, buffer, len, WAIT_MS, 0));
	REQUIRE(umad_recv(port, buffer, &len, -1) == agent && !umad_status(buffer));

	/* The upper half is the kernel's. */
	hdr->tid &= htobe64(UINT32_MAX);
	for (i = 0; i < len; i++)
		printf("%02x", ((uint8_t *)hdr)[i]);
	printf("\n");
	umad_free(buffer);
}

int main(int argc, char **argv)
{
	long methods[16 / sizeof(long)] = { argc == 3 ? 1 << UMAD_METHOD_GET : 0 };
	int port, agent, i;

	REQUIRE(argc >= 3 && !(argc % 3));
	port = umad_open_port(argv[1], 1);
	agent = umad_register(port, UMAD_CLASS_DEVICE_MGMT, 1, 0, methods);
	REQUIRE(port >= 0 && agent >= 0);

	for (i = 3; i < argc; i += 3)
		ask(port, agent, atoi(argv[2]), &argv[i]);
	if (argc == 3) {
		warnx("holding");
		pause();
	}
	return 0;
}
