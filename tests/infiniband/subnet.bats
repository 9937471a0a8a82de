#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# A real subnet manager changes the ports, and ibtl must say what the usual tools say.

load ../subnet

readonly GUIDS=(0014050000000010 0014050000000020) STATES=(- DOWN INIT ARMED ACTIVE)

setup() {
	dmesg --clear
	plug
	use_umad ib_umad
	load_helper probe
	load_sample
	mkdir /tmp/opensm
}

# field NAME TEXT: add the value of a line "NAME:....VALUE" or "NAME: VALUE" to the array "values".
field() {
	[[ $2 =~ (^|[[:space:]])$1:[.\ ]+([^$'\n']*) ]] && values+=("${BASH_REMATCH[2]}")
}

# "STATE LID LMC SM_LID PREFIX P_KEYS", as the tools have them, with ibtl's one mapping.
by_tools() {
	local info stat name state pkey values=()

	info=$(smpquery -C "$1" -D portinfo 0) && stat=$(ibstat "$1" 1) || return
	for name in "Base lid" LMC "SM lid" State; do field "$name" "$stat" || return; done
	for name in Lid LMC SMLid GidPrefix; do field $name "$info" || return; done
	same "${values[*]:4:3}" "${values[*]:0:3}" >&2 || return

	state=${values[3]%ializing}
	[[ $state == Active || $state == Armed ]] || values[4]=0
	for pkey in $(smpquery -C "$1" -D pkeys 0 2>/dev/null); do
		[[ $pkey != 0x* || $pkey == 0x[08]000 ]] || values+=("$pkey")
	done
	echo "${state^^} ${values[*]:4}"
}

# The same from the calls, for both HCAs.
by_calls() {
	local all guid gid line

	all=$(</sys/kernel/debug/ibtl_probe)
	for guid in "${GUIDS[@]}"; do
		[[ $all =~ $guid\ gid\ 0\ ([0-9a-f:]{19}) ]] || return
		gid=${BASH_REMATCH[1]//:/}
		[[ $all =~ $guid\ port\ state=(.)\ mtu=.\ port_lid=([0-9]+)\ port_lmc=(.)\ sm_lid=([0-9]+) ]] ||
			return
		printf %s "${STATES[BASH_REMATCH[1]]} ${BASH_REMATCH[*]:2} 0x$gid"
		while read -r line; do
			[[ $line != "$guid pkey "* ]] || printf ' %s' "${line##* }"
		done <<<"$all"
		echo
	done
}

by_ibtlstat() {
	for command in ports gids pkeys; do ibtlstat $command --json; done | jq -rs '
		. as [$ports, $gids, $pkeys] | $ports[] | .ibdev as $name |
		[.state, .base_lid, .lmc, .sm_lid,
		 "0x" + ($gids[] | select(.ibdev == $name and .index == 0).gid[:19] | gsub(":"; "")),
		 ($pkeys[] | select(.ibdev == $name).pkey)] | join(" ")'
}

calls_say() {
	same "$(by_calls)" "$1"
}

# all_say NEAR FAR: patterns for what the two ports must have come to.
all_say() {
	local truth

	truth=$(by_tools swhca0 && by_tools swhca1)
	# shellcheck disable=SC2053 # they are patterns
	[[ $truth == $1$'\n'$2 ]] || same "$truth" "$1"$'\n'"$2"
	eventually calls_say "$truth"
	same "$(by_ibtlstat)" "$truth"
}

has_changed() {
	local flags

	for flags in $(dmesg | sed -n "s/.*ibt_watch: ${GUIDS[$1]} port 1 changed: //p"); do
		((!(flags & $2))) || return 0
	done
	false
}

# heard_change SIDE FLAG
heard_change() {
	eventually has_changed "$@"
}

# heard_on_both TEXT
heard_on_both() {
	eventually logged "ibt_watch: ${GUIDS[0]} port 1 $1"
	eventually logged "ibt_watch: ${GUIDS[1]} port 1 $1"
}

restart_sm() {
	stop_sm
	dmesg --clear
	start_sm "$@"
}

# give_lids NEAR FAR
give_lids() {
	printf '0x0014050000000011 %#06x %#06x\n\n0x0014050000000021 %#06x %#06x\n\n' "$1" "$1" "$2" "$2" \
		>/tmp/opensm/guid2lid
}

@test "opensm brings the ports up, and again after the cable was pulled" {
	all_say "INIT 0 0 0 *" "INIT 0 0 0 *"
	start_sm
	all_say "ACTIVE 1 0 1 0xfe80000000000000 0xffff*" "ACTIVE 2 0 1 0xfe80000000000000 0xffff*"
	heard_on_both "is up"

	dmesg --clear
	set_subnet cable 0
	all_say "DOWN 0 *" "DOWN 0 *"
	heard_on_both "is down"
	set_subnet cable 1
	all_say "INIT 0 *" "INIT 0 *"
	run -1 ibtlstat wait --pkey ffff --timeout 0
	[[ $output == *"swhca1/1: INIT: the link is up, but no subnet manager has set it up" ]]
	sweep
	all_say "ACTIVE 1 *" "ACTIVE 2 *"
	heard_on_both "is up"
}

@test "the rails sample follows a new partition, a restart of opensm and a removal" {
	load_rails pkey=8005
	best_is none
	start_sm
	best_is none
	printf '%s\n' "Default=0x7fff: ALL=full;" "storage=0x0005: 0x0014050000000011=limited, 0x0014050000000021=full;" \
		>/tmp/opensm/partitions
	sweep
	best_is "swhca1 1 0 1"
	same "$(ibtlstat sources --pkey 5 -j | jq -r '.[] | "\(.ibdev) \(.pkey)"')" $'swhca1 0x8005\nswhca0 0x0005'

	stop_sm
	set_subnet cable 0
	best_is none
	set_subnet cable 1
	# No event tells of this.
	within 2 holds "$(hca_dir swhca0)/ports/1/state" INIT
	best_is none
	start_sm
	best_is "swhca1 1 0 1"

	stop_sm
	set_subnet hcas 0
	best_is none
}

@test "partitions come and go" {
	start_sm
	dmesg --clear
	cat >/tmp/opensm/partitions <<-END
		Default=0x7fff: ALL=limited, SELF=full;
		storage=0x0005: ALL=full;
		guests=0x0123: 0x0014050000000021=limited;
	END
	sweep
	all_say "* 0xffff 0x8005" "* 0x7fff*0x0123*"
	heard_change 0 0x2
	heard_change 1 0x2

	dmesg --clear
	echo "Default=0x7fff: ALL=full;" >/tmp/opensm/partitions
	sweep
	all_say "*0000 0xffff" "*0000 0xffff"
	heard_change 1 0x2
}

# bats test_tags=slow
@test "a new subnet prefix, of which ib_core tells no client" {
	start_sm
	restart_sm --subnet_prefix 0xfec0000000001234
	all_say "ACTIVE * 0xfec0000000001234 *" "ACTIVE * 0xfec0000000001234 *"
	heard_change 0 0x1
	heard_change 1 0x1
	ibtlstat find-gid fec0:0:0:1234:14:500:0:21 swhca1
}

# bats test_tags=slow
@test "new LIDs, and then a new LMC" {
	start_sm
	stop_sm
	give_lids 0x30 0x1234
	restart_sm
	all_say "ACTIVE 48 0 48 *" "ACTIVE 4660 0 48 *"
	heard_change 1 0x100
	heard_change 1 0x4

	restart_sm --lmc 2 --reassign_lids
	all_say "ACTIVE * 2 *" "ACTIVE * 2 *"
	heard_change 1 0x100
}

# bats test_tags=slow
@test "a subnet manager that starts on the other port asks the clients to register again" {
	start_sm
	SM_GUID=0x0014050000000021 restart_sm
	all_say "ACTIVE 1 0 2 *" "ACTIVE 2 0 2 *"
	heard_change 0 0x4
	eventually logged "ibt_watch: ${GUIDS[0]} port 1: event 0x200000"
}

@test "the sample's table of nodes and its paths are those of saquery" {
	start_sm
	modprobe ibtl_sa
	load_example query
	said=$(dmesg --notime | sed -n 's/^ibt_query: //p')

	nodes=$(saquery NodeRecord | fields lid port_guid NodeDescription |
		sed -E 's/(\S+) (\S+) /node lid=\1 port_guid=\2 description=/')
	[[ $nodes == *"subnet 0"*"subnet 1" ]]
	same "$(grep ^node <<<"$said")" "$nodes"$'\n'"$nodes"

	paths=$(for ends in {1,2}:{1,2}; do saquery -p --src-to-dst "$ends"; done | fields dlid sl mtu)
	same "$(sed -nE 's/^path dlid=(.*) sl=(.*) mtu=4096 .*/\1 0x\2 0x85/p' <<<"$said")" "$paths"
}

@test "the connection sample talks to itself by the addresses of ib_ipoib" {
	start_sm
	modprobe ibtl_cm
	add_ipoib
	ip -n far link set ib1 netns 1
	ip address add 192.0.2.2/24 dev ib1
	ip link set ib1 up
	load_example connect listen=192.0.2.2 connect=192.0.2.2 source=192.0.2.1 message=ping
	same "$(dmesg | grep -c "received 16 bytes: 'ping'")" 2
	[[ $(ibtlstat listeners) == *swhca1* ]]
	ip netns delete far
	rmmod ib_ipoib
}

@test "a module that goes loses its groups and its session, also if its init fails" {
	local groups=/sys/class/ibtl_sa/sa/groups

	start_sm
	modprobe ibtl_sa
	load_helper forgetful_sa
	eventually logged "joined: IBT_SUCCESS"
	[[ $(ibtlstat groups) =~ JOINED\ +swhca1\ .*\ full\ +0xc00.*\ ibtl_forgetful_sa ]]
	find ${groups%/*}/ -maxdepth 1 -type f ! -name uevent -printf 'sa/%P\n' | released sysfs-groups
	eventually rmmod ibtl_forgetful_sa
	logged "ibtl_forgetful_sa went without leaving its groups: 2"
	logged "ibtl_forgetful_sa went without closing its SA session"
	holds $groups ""

	run ! load_helper forgetful_sa fail=1
	[[ $output == *"Inappropriate ioctl"* ]]
	eventually holds $groups ""
	eventually lacks ff12:a01b saquery -g
}
