# SPDX-License-Identifier: GPL-2.0-only
# What the tests of the SRP sample share on both link layers. Each file has its own
# "connect [,OPTION=VALUE]".
# shellcheck source=tests/guest/srp.sh
. /src/tests/guest/srp.sh

PATH+=:/build/tests/programs

# connect_with [PARAMETER...]: of ib_srp.
connect_with() {
	log_out
	modprobe ib_srp "$@"
	connect
}

# If a registration of Linux 6.12's ib_srp is flushed just before a logout, it reads the
# completion's handler from a command that it has freed.
connect_unregistered() {
	connect_with never_register=1 register_always=0 fast_io_fail_tmo=1
}

# Direct and immediate data, and then lists of descriptors.
check_data() {
	echo "# seed $SEED" >&3
	log_out
	connect ,ch_count=3
	same "$(ibtlstat connections --json | jq 'map(select(.state == "ESTABLISHED")) | length')" 3
	disk_io check "$DISK" "$SEED" 40
	connect_with never_register=1 register_always=0 use_imm_data=0
	disk_io check "$DISK" $((SEED + 1)) 40
}

check_filesystem() {
	connect_with
	modprobe ext4
	mkfs.ext4 -q "$DISK"
	mkdir -p /tmp/mounted
	busybox mount -t ext4 "$DISK" /tmp/mounted
	cp -r /src/ibtl /tmp/mounted
	busybox umount /tmp/mounted

	connect_with
	e2fsck -fn "$DISK"
	busybox mount -t ext4 "$DISK" /tmp/mounted
	diff -r /src/ibtl /tmp/mounted/ibtl
	busybox umount /tmp/mounted
}

has_reported() {
	(($(wc -l <"$io_log") >= $1))
}

# The clock of User Mode Linux almost stands still unless the guest is idle, so the I/O pauses there.
start_io() {
	local pause=0

	[[ $(</proc/cpuinfo) != *"User Mode Linux"* ]] || pause=50
	io_log=$BATS_TEST_TMPDIR/io reports=1
	disk_io keep "$DISK" "$SEED" $pause >"$io_log" 2>&1 3>&- &
	io=$!
	eventually has_reported 1
}

io_goes_on() {
	kill -USR1 "$io"
	eventually has_reported $((++reports))
}

# It reads the whole disk back first.
io_was_right() {
	kill "$io"
	wait "$io" || { cat "$io_log" && false; }
}

has_ended() {
	! kill -0 "$1"
}

io_fails() {
	local status=0

	eventually has_ended "$io"
	wait "$io" || status=$?
	same "$status" 1
}
