# SPDX-License-Identifier: GPL-2.0-only
# What the tests in a guest share. Each starts with ibtl loaded, no device and an empty log.
# shellcheck source=tests/guest/rdma.sh
. /src/tests/guest/rdma.sh
# shellcheck source=tests/checks.bash
. /src/tests/checks.bash

setup_file() {
	load_rxe
	modprobe ibtl
}

setup() {
	dmesg --clear
}

teardown() {
	local name

	[[ ! ${background[*]} ]] || kill "${background[@]}" 2>/dev/null || true
	unload ib_srp ibt_{connect,ported,read,watch,pseudo,rails,srp_disk} partition_{ibtl,native} \
		ibtl_{initiator,partner,cm,sa,dm,mad,probe,forgetful,forgetful_managed,peer,devices,swhca}
	for name in /sys/class/infiniband/*; do
		[[ ! -e $name ]] || rdma link delete "${name##*/}"
	done
	[[ ! -d /run/netns ]] || ip -all netns delete
	ip link delete group 7 2>/dev/null || true
	[[ -d /sys/module/ibtl ]] || modprobe ibtl
}

# start FILE COMMAND...: run it until the test ends, with its output in FILE.
start() {
	"${@:2}" >"$1" 2>&1 3>&- &
	background+=($!)
}

# add_device IBDEV TYPE NETDEV: the interface is made too, unless it is there.
add_device() {
	if [[ ! -e /sys/class/net/$3 ]]; then
		add_link "$3"
		ip link set "$3" group 7
	fi
	rdma link add "$1" type "$2" netdev "$3"
}

need_udev() {
	[[ -d /proc/sys/fs/inotify ]] || skip "udevd needs inotify, which the stock kernels have"
}

load_sample() {
	insmod /build/samples/watch/ibt_watch.ko
}

# load_rails [PARAMETER...]
load_rails() {
	unload ibt_rails
	insmod /build/samples/rails/ibt_rails.ko "$@"
}

# best_is TEXT: what the sample says, or comes to say.
best_is() {
	eventually holds /sys/module/ibt_rails/parameters/best "$1"
}

# need_module NAME
need_module() {
	modprobe "$1" || skip "only the stock kernels have $1"
}

# within SECONDS COMMAND...: it comes true by then, on the guest's clock.
within() {
	local began=${EPOCHREALTIME/./}

	eventually "${@:2}"
	((${EPOCHREALTIME/./} - began <= $1 * 1000000))
}

# load_helper NAME [PARAMETER...]
load_helper() {
	insmod "/build/tests/modules/ibtl_$1.ko" "${@:2}"
}

# guid_of IBDEV: as the calls give it.
guid_of() {
	local guid

	read -r guid <"$(hca_dir "$1")/guid" && echo "${guid//:/}"
}

# probe IBDEV KIND: the lines of that kind from ibtl_probe.
probe() {
	local guid

	guid=$(guid_of "$1") || return
	sed -n "s/^$guid $2 //p" /sys/kernel/debug/ibtl_probe
}

# released NAME: standard input has what abi/NAME.txt lists, no more and no less.
released() {
	LC_ALL=C sort -u | diff "/src/abi/$1.txt" -
}

# core_gids IBDEV [SLOTS]: "INDEX GID" for the occupied slots among the first of ib_core's table.
core_gids() {
	local index gid

	for ((index = 0; index < ${2:-16}; index++)); do
		read -r gid <"/sys/class/infiniband/$1/ports/1/gids/$index"
		[[ $gid == 0000:0000:0000:0000:0000:0000:0000:0000 ]] || echo "$index $gid"
	done
}

# gids_agree IBDEV [SLOTS]: ib_core, sysfs and the calls have the same GIDs in the same slots.
gids_agree() {
	local wanted

	wanted=$(core_gids "$@")
	same "$(cut -d' ' -f1,2 "$(hca_dir "$1")/ports/1/sgids")" "$wanted" &&
		same "$(probe "$1" gid | cut -d' ' -f1,2)" "$wanted"
}

# ipv4_gid ADDRESS
ipv4_gid() {
	local bytes

	IFS=. read -ra bytes <<<"$1"
	printf '0000:0000:0000:0000:0000:ffff:%02x%02x:%02x%02x' "${bytes[@]}"
}

# gid_line IBDEV ADDRESS: its line in sgids.
gid_line() {
	grep " $(ipv4_gid "$2") " "$(hca_dir "$1")/ports/1/sgids"
}

# lacks_gid IBDEV ADDRESS
lacks_gid() {
	lacks " $(ipv4_gid "$2") " cat "$(hca_dir "$1")/ports/1/sgids"
}

# attributes_agree IBDEV [LIMIT]: each key=value of the calls is what ibv_devinfo prints for that
# key. If LIMIT is given, the HCA's limits are that instead.
attributes_agree() {
	local info pair key value count=0

	info=$(ibv_devinfo -v -d "$1")
	for pair in $(probe "$1" hca) $(probe "$1" port); do
		key=${pair%=*}
		[[ $key != mtu ]] || key=active_mtu
		[[ $info =~ [[:space:]]$key:[[:space:]]+([^$'\n']*) ]] || same "no $key" "$pair" || return
		value=${BASH_REMATCH[1]}
		# Such as "PORT_ACTIVE (4)".
		[[ ! $value =~ \(([0-9]+)\)$ ]] || value=${BASH_REMATCH[1]}
		[[ $key != max_@(qp*|cq*|mr|pd) ]] || value=${2:-$value}
		same "$key=${pair#*=}" "$key=$((value))" || return
		count=$((count + 1))
	done
	((count))
}

# Passes if the removal ends, and the client's handle then gives the status of a dead one.
remove_under_load() {
	local dir reader

	add_device rxe0 rxe eth0
	dir=$(hca_dir rxe0)
	load_helper probe spin=1
	eventually logged "lookups give IBT_SUCCESS"
	while cat "$dir"/{ibdev,guid,clients,multi_sm} "$dir"/ports/1/* >/dev/null 2>&1; do
		: >"$BATS_TEST_TMPDIR/reading"
	done 3>&- &
	reader=$!
	eventually test -e "$BATS_TEST_TMPDIR/reading"

	timeout 60 rdma link delete rxe0
	wait "$reader"
	[[ ! -e $dir ]]
	logged "ibtl: hca0: removed while client 'ibtl_probe' has it open"
	eventually logged "lookups give IBT_HCA_HDL_INVALID"
	rmmod ibtl_probe
}

# The handler is running when the module goes, and events come after it has gone.
unload_forgetful_client() {
	add_device rxe0 rxe eth0
	load_helper forgetful "$@"
	holds "$(hca_dir rxe0)/clients" forgetful
	ip link set eth0 down
	eventually logged "handler entered"

	rmmod ibtl_forgetful
	logged "handler left after exit"
	lacks "has waited" dmesg
	logged "ibtl: module ibtl_forgetful went without detaching client 'forgetful'; open HCAs: 1"
	logged "ibtl: module ibtl_forgetful went without unregistering the nexus callback"
	holds "$(hca_dir rxe0)/clients" ""

	ip link set eth0 up
	rdma link delete rxe0
	same "$(dmesg | grep -c "handler entered")" 1
}
