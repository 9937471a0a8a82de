# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The software InfiniBand subnet in a guest, for the demo and the tests. rdma.sh must come first.

# plug_subnet [PARAMETER...]: swhca0 and swhca1, on one cable.
plug_subnet() {
	[[ -d /sys/module/ib_core ]] || modprobe ib_core
	[[ -d /sys/module/ibtl_swhca ]] || insmod /build/kunit/ibtl_swhca.ko
	insmod /build/kunit/ibtl_subnet.ko "$@"
}

# set_subnet PARAMETER VALUE
set_subnet() {
	echo "$2" >"/sys/module/ibtl_subnet/parameters/$1"
}

# use_umad ib_umad|ibtl_umad
use_umad() {
	unload ib_umad ibtl_umad
	modprobe "$1"
	eventually test -c /dev/infiniband/umad1
}

subnet_is_up() {
	local state

	[[ $(</tmp/opensm/log) == *"SUBNET UP"* ]] || return
	for state in /sys/class/infiniband/swhca?/ports/1/state; do
		holds "$state" "4: ACTIVE" || return
	done
}

# start_sm [OPTION...]: opensm, on swhca0 unless told otherwise. It has its files in /tmp/opensm.
start_sm() {
	mkdir -p /tmp/opensm
	: >/tmp/opensm/log
	OSM_CACHE_DIR=/tmp/opensm OSM_TMP_DIR=/tmp/opensm opensm --sweep 0 --debug 2 \
		--log_file /tmp/opensm/log --Pconfig /tmp/opensm/partitions \
		--guid "${SM_GUID:-0x0014050000000011}" "$@" >/tmp/opensm/output 2>&1 3>&- &
	opensm=$!
	eventually subnet_is_up
}

# The HCAs send no traps, so opensm must be told when to look again.
sweep() {
	: >/tmp/opensm/log
	kill -HUP "$opensm"
	eventually subnet_is_up
}

# opensm takes ten seconds to end by itself.
stop_sm() {
	[[ ${opensm:-} ]] || return 0
	kill -KILL "$opensm"
	wait "$opensm" 2>/dev/null || true
	opensm=
}

# fields NAME...: from saquery's output, a line for each record with the values of those fields.
fields() {
	local IFS='|'

	sed -nE "s/^\s*($*)\.+//p" | xargs -rd'\n' -n $#
}

# ib0 gets 192.0.2.1 and fd00::1. ib1 gets .2 and ::2 in the namespace "far", or the traffic would
# stay in the guest.
add_ipoib() {
	modprobe ib_ipoib max_nonsrq_conn_qp=0
	ip netns add far
	ip -batch - <<-END
		link set ib1 netns far
		address add 192.0.2.1/24 dev ib0
		address add fd00::1/64 dev ib0 nodad
		link set ib0 up
	END
	ip -n far -batch - <<-END
		address add 192.0.2.2/24 dev ib1
		address add fd00::2/64 dev ib1 nodad
		link set ib1 up
	END
	eventually busybox ping -c 1 -W 1 192.0.2.2
}

remove_ipoib() {
	ip -n far link set ib1 netns 1
	ip netns delete far
	rmmod ib_ipoib
}
