// SPDX-License-Identifier: GPL-2.0-only
/* Reading and writing sysfs, and reading the log, from a test. */

#include <linux/fs.h>

#include "fixture.h"

#define MAX_FILE_SIZE SZ_128K

/* Returns the length, without the NUL that it adds. */
ssize_t read_file(const char *path, char *buf, size_t size)
{
	struct file *file = filp_open(path, O_RDONLY, 0);
	loff_t pos = 0;
	ssize_t len;

	if (IS_ERR(file))
		return PTR_ERR(file);

	/* An odd size, so that reads end in the middle of lines. */
	do
		len = kernel_read(file, buf + pos, min_t(size_t, size - 1 - pos, 1001), &pos);
	while (len > 0);

	filp_close(file, NULL);
	buf[pos] = '\0';
	return len ?: pos;
}

int write_file(const char *path, const char *text)
{
	struct file *file = filp_open(path, O_WRONLY, 0);
	loff_t pos = 0;
	ssize_t len;

	if (IS_ERR(file))
		return PTR_ERR(file);

	len = kernel_write(file, text, strlen(text), &pos);
	filp_close(file, NULL);
	return len < 0 ? len : 0;
}

/* Those with @text since the last call. The first call of a test only finds the log's end. */
int count_log_lines(struct kunit *test, const char *text)
{
	struct fixture *f = test->priv;
	bool first = !f->log.next_seq;
	char line[256];
	int count = 0;
	size_t len;

	if (first) {
		kmsg_dump_rewind(&f->log);
		f->log.cur_seq = f->log.next_seq;
	}
	while (kmsg_dump_get_line(&f->log, false, line, sizeof(line), &len))
		count += !!strnstr(line, text, min(len, sizeof(line)));
	return count;
}

void set_poll_ms(struct kunit *test, const char *value)
{
	KUNIT_ASSERT_EQ(test, write_file(POLL_MS_FILE, value), 0);
}

/* NULL if no HCA shows this GUID. */
const char *hca_dir(struct kunit *test, u64 guid)
{
	char *path = kunit_kmalloc(test, 64, GFP_KERNEL);
	char want[32], got[32];
	int id;

	KUNIT_ASSERT_NOT_NULL(test, path);
	snprintf(want, sizeof(want), "%04x:%04x:%04x:%04x\n", (u16)(guid >> 48), (u16)(guid >> 32),
		 (u16)(guid >> 16), (u16)guid);

	for (id = 0; id < 128; id++) {
		snprintf(path, 64, "/sys/class/ibtl/hca%d/guid", id);
		if (read_file(path, got, sizeof(got)) > 0 && !strcmp(got, want)) {
			*strrchr(path, '/') = '\0';
			return path;
		}
	}
	return NULL;
}

const char *hca_file(struct kunit *test, u64 guid, const char *name)
{
	char *text = kunit_kmalloc(test, MAX_FILE_SIZE, GFP_KERNEL);
	const char *dir = hca_dir(test, guid);
	char path[128];

	KUNIT_ASSERT_NOT_NULL(test, text);
	KUNIT_ASSERT_NOT_NULL(test, dir);
	snprintf(path, sizeof(path), "%s/%s", dir, name);
	KUNIT_ASSERT_GE_MSG(test, read_file(path, text, MAX_FILE_SIZE), 0, "%s", path);
	return text;
}
