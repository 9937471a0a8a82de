# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Software RDMA devices in a guest, for the demo and the tests. Starting a program there takes
# 30 ms, so these use the shell's own commands where they can.

# A tenth of a second, spent reading a pipe that nobody writes to.
pause() {
	[[ -p /run/silence ]] || mkfifo /run/silence
	read -rt 0.1 <>/run/silence || true
}

# eventually COMMAND...: try it until it succeeds, for a minute at most.
eventually() {
	local deadline=$((SECONDS + 60))

	until "$@" >/dev/null 2>&1; do
		((SECONDS < deadline)) || {
			echo "never came true: $*" >&2
			"$@" >&2
			return 1
		}
		pause
	done
}

load_rxe() {
	# Before 6.15 rxe asks for this by name when a device is made.
	modprobe -q crc32_generic || true
	modprobe -a rdma_rxe ib_uverbs veth macvlan
}

# unload MODULE...: those that are loaded, in this order.
unload() {
	local name loaded=()

	for name; do
		[[ ! -d /sys/module/$name ]] || loaded+=("$name")
	done
	((!${#loaded[@]})) || rmmod "${loaded[@]}"
}

# add_link NAME: a veth interface that is up, with a carrier from its peer NAME-peer.
add_link() {
	ip -batch - <<-END
		link add $1 type veth peer name $1-peer
		link set $1-peer up
		link set $1 up
	END
}

# hca_dir IBDEV: its directory in /sys/class/ibtl.
hca_dir() {
	local dir name

	for dir in /sys/class/ibtl/*; do
		if read -r name 2>/dev/null <"$dir/ibdev" && [[ $name == "$1" ]]; then
			echo "$dir"
			return
		fi
	done
	false
}

# holds FILE TEXT
holds() {
	local text=

	# Not $(<FILE), which ends the shell if the file is missing.
	IFS= read -rd '' text <"$1" || true
	text=${text%$'\n'}
	# The shell takes a read that fails for an empty one.
	[[ $text ]] || cat "$1" || return
	[[ $text == "$2" ]] || { echo "$1 holds '$text', not '$2'" && false; }
}

logged() {
	dmesg | grep -E -- "$1"
}

is_settled() {
	[[ $(ip -6 address show dev "$1" scope link -tentative) ]]
}

# add_cabled_pair: rxe0 on eth0 and rxe1 on its peer, ready to talk by their default GIDs.
add_cabled_pair() {
	add_link eth0
	rdma link add rxe0 type rxe netdev eth0
	rdma link add rxe1 type rxe netdev eth0-peer
	eventually is_settled eth0
	eventually is_settled eth0-peer
}

# add_addressed_pair: the same, with 192.0.2.1 and 192.0.2.2.
add_addressed_pair() {
	# Else neither answers the other's ARP.
	echo 1 >/proc/sys/net/ipv4/conf/all/accept_local
	add_cabled_pair
	ip -batch - <<-END
		link set lo up
		address add 192.0.2.1/24 dev eth0
		address add 192.0.2.2/24 dev eth0-peer
	END
	ibtlstat wait --any-address --min-ports 2 >/dev/null
}

# A program listens on rdma_cm.
is_listening() {
	[[ $(rdma resource show cm_id) == *LISTEN* ]]
}
