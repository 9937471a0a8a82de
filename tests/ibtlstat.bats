#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# ibtlstat on a made-up sysfs: an InfiniBand HCA with two ports, and a RoCE one.

load checks

# fill DIRECTORY FILE=TEXT...
fill() {
	local pair

	mkdir -p "$1"
	for pair in "${@:2}"; do
		if [[ ${pair#*=} ]]; then echo -e "${pair#*=}"; fi >"$1/${pair%%=*}"
	done
}

# port DIRECTORY FILE=TEXT...
port() {
	fill "$1" generation=1 state=ACTIVE link_layer=InfiniBand base_lid=0 lmc=0 sm_lid=0 mtu=4096 \
		default_pkey_index=0 stale=0 removing=0 "pkeys=0 0xffff" sgids= phys_state=UP rate=56000 \
		cap_mask=0x2651e848 "sgid_states=0 up" 'interface=\n' downs=2 state_changed=1798700000 \
		refreshes=30 failed_reads=1 timer_catches=4 "${@:2}"
	sed -i '2{/^$/d}' "$1/interface"
}

# controller DIRECTORY FILE=TEXT...
controller() {
	fill "$1" vendor_id=0x0002c9 device_id=0x00000001 io_class=0x0100 io_subclass=0x609e \
		protocol=0x0108 protocol_version=1 id_string=disks "${@:2}"
}

setup() {
	sysfs=$BATS_TEST_TMPDIR/class/ibtl
	for hca in hca2 hca10; do
		fill "$sysfs/$hca" sys_image_guid=0000:0000:0000:0001 vendor_id=713 device_id=4123 \
			hw_version=0 fw_version=16.28.1000
		mapfile -t limits < <(sed -n 's|.*/limits/\(.*\)|\1=255|p' /src/abi/sysfs.txt)
		fill "$sysfs/$hca/limits" "${limits[@]}"
	done
	fill "$sysfs/hca2" ibdev=mlx5_0 {node_,}guid=0002:c903:00a1:0000 port_count=2 resources= \
		'client_modules=ibt_srp srp\n- rds'
	port "$sysfs/hca2/ports/1" base_lid=17 sm_lid=1 default_pkey_index=2 \
		'pkeys=0 0x7fff\n2 0x8005' "sgids=0 fe80:0000:0000:0000:0002:c903:00a1:0001 IB - 0 0"
	port "$sysfs/hca2/ports/2" state=DOWN phys_state=POLLING rate=0 stale=1 "pkeys=1 0x0005"
	fill "$sysfs/hca10" ibdev=rxe0 guid=0211:2233:4455:6677 node_guid=00aa:0000:0000:0001 \
		port_count=1 'client_modules=- rds' \
		'resources=pd=1 cq=2 mr=30 srq=0 ud_dest=4 channel=5 x=9 client=r client=s'
	port "$sysfs/hca10/ports/1" link_layer=RoCE mtu=1024 interface=eth0 "sgid_states=3 up" \
		"sgids=3 0000:0000:0000:0000:0000:ffff:c000:0201 RoCEv2 eth0 4 4026531840"

	gid=0000:0000:0000:0000:0000:ffff:c000:020
	ib_gid=fe80:0000:0000:0000:0002:c903:00a1:000
	fill "${sysfs}_cm/cm" \
		"connections=7 0x0211223344556677 1 RoCE RC active ESTABLISHED 125500 0x0000000001060cbc \
${gid}1 ${gid}2 17 18 an iser\n9 0x0002c90300a10000 2 InfiniBand UD active SIDR_REQ_SENT 3 \
0x1f00000000000001 ${ib_gid}1 ${ib_gid}2 0 0 " \
		"listeners=0x00000000000000ee 1 RoCE RC,UD REMOVED 9000 0x0000000001110007 3 ${gid}1 2 5 rds"
	fill "${sysfs}_sa/sa" "groups=0x0211223344556677 1 RoCE JOINED 9000 \
0000:0000:0000:0000:0000:ffff:ef01:0203 ${gid}1 0x0000 0xffff 0x01234567 5 ibd"

	unit=${sysfs}_dm/0002c90300a10000
	fill "$unit" change_id=3
	controller "$unit/ioc10" ioc_guid=0x000000000000000a 'services=0 0x0000000000000007 '
	controller "$unit/ioc2" ioc_guid=0x0000000000000002 'id_string=a "b" \\x0a' \
		'services=0 0x0000000000000001 SRP.T10:1\n1 0x0000000000000002 two words'
}

# Slots 5 and 6 are no sources.
more_gids() {
	local ipv4=0000:0000:0000:0000:0000:ffff here="eth0 4 4026531840"

	printf '%s\n' "1 fe80:0000:0000:0000:0000:0000:0000:0001 RoCEv2 $here" \
		"2 $ipv4:c000:0201 RoCEv1 $here" "3 $ipv4:c000:0201 RoCEv2 $here" \
		"4 fd00:0000:0000:0000:0000:0000:0000:0005 RoCEv2 $here" \
		"5 $ipv4:c633:6405 RoCEv2 eth0.5 5 4026531840" "6 $ipv4:c633:6406 RoCEv2 mv0 2 4026532000" \
		>"$sysfs/hca10/ports/1/sgids"
	printf '%s\n' {1..4}" up" "5 down" "6 other-netns" >"$sysfs/hca10/ports/1/sgid_states"
}

ibtlstat() {
	/src/scripts/ibtlstat --sysfs "$sysfs" "$@"
}

# gives JQ-FILTER JSON ARGUMENT...
gives() {
	diff <(echo "$2") <(ibtlstat "${@:3}" --json | jq -c "$1") || { echo "for ${*:3}" && false; }
}

# says STATUS MESSAGE ARGUMENT...
says() {
	run --separate-stderr "-$1" ibtlstat "${@:3}"
	# shellcheck disable=SC2154 # run sets it
	[[ -z $output && $stderr == *"$2"* && $stderr != *Traceback* ]] || { echo "$stderr" && false; }
}

@test "with no arguments it prints an aligned table of ports" {
	diff - <(ibtlstat) <<-END
		IBDEV   PORT  STATE   LINK        RATE     MTU   LID  INTERFACE
		mlx5_0  1     ACTIVE  InfiniBand  56 Gb/s  4096  17   -
		mlx5_0  2     STALE   InfiniBand  -        4096  -    -
		rxe0    1     ACTIVE  RoCE        56 Gb/s  1024  -    eth0
	END

	fill "$sysfs/hca10" ibdev=rocep175s0f0v
	fill "$sysfs/hca10/ports/1" interface=enp175s0f0np0v1 rate=400000
	fill "$sysfs/hca2/ports/1" base_lid=49151
	(($(ibtlstat | wc -L) <= 80))
}

@test "HCAs, GIDs, P_Keys and clients are listed" {
	gives 'map([.vendor_id, .device_id, .fw_version, .ports])' \
		'[["0x0002c9",4123,"16.28.1000",2]]' hcas mlx5_0
	gives 'map([.index, .address, .type, .interface])' \
		'[[0,null,"IB",null],[3,"192.0.2.1","RoCEv2","eth0"]]' gids
	gives 'map([.port, .index, .pkey, .membership, .default])' \
		'[[1,0,"0x7fff","limited",false],[1,2,"0x8005","full",true],[2,1,"0x0005","limited",false]]' \
		pkeys mlx5_0
	gives 'map([.client, .module, .alt_hca])' '[["srp","ibt_srp",false],["rds",null,true]]' \
		clients mlx5_0
	gives 'map([.max_qp, .max_mr_size])' '[[255,255]]' limits rxe0
	[[ $(ibtlstat limits rxe0) == "hca_id: rxe0"*"max_mr_size: "*" 0xff"*"max_qp: "*" 255"* ]]
	gives 'map([.interface, .downs, .state_changed, .refreshes, .failed_reads, .timer_catches])' \
		'[["eth0",2,1798700000,30,1,4]]' rxe0
	gives 'map([.client, .mr, .channel])' '[["r client=s",30,5]]' resources
	[[ $(ibtlstat resources) == IBDEV*UD_DEST*rxe0*30* ]]
	for command in hcas gids pkeys clients; do
		[[ $(ibtlstat $command) == *IBDEV*mlx5_0*rxe0* ]]
	done
}

@test "controllers and their services are listed by slot" {
	gives 'map([.ibdev, .change_id, .slot, .io_class, .services, .id_string])' \
		'[["mlx5_0",3,2,"0x0100",2,"a \"b\" \\x0a"],["mlx5_0",3,10,"0x0100",1,"disks"]]' controllers
	gives 'map([.slot, .index, .name])' '[[2,0,"SRP.T10:1"],[2,1,"two words"],[10,0,""]]' services
	[[ $(ibtlstat controllers) == IBDEV*ID_STRING*mlx5_0*0x609e*disks ]]
	[[ $(ibtlstat services) == IBDEV*SERVICE_ID*"0x0000000000000002  two words"* ]]
	says 1 "no controllers" services rxe0

	rm "$unit/ioc2/protocol"
	gives 'map(.slot)' '[10]' controllers
	echo nonsense >"$unit/ioc10/services"
	says 3 "something that ibtl did not write" services
	rm -r "${sysfs}_dm"
	says 1 "ibtl_dm is not loaded" controllers
}

@test "an HCA is named in any of the usual ways" {
	for name in mlx5_0 hca2 0002:c903:00a1:0000 0x0002c90300a10000 0X2C90300A10000 2c90300a10000 \
		00:02:C9:03:00:A1:00:00 2:c903:a1:0; do
		gives 'map(.ibdev)' '["mlx5_0","mlx5_0"]' "$name"
	done
	gives 'map(.ibdev)' '["rxe0"]' ports 0x00aa000000000001
	says 1 "no HCA is 'mlx5_1'" mlx5_1
	says 1 "no HCA is 'a\x0ab'" gids $'a\nb'
}

@test "a port is named as rdma, ibstat and ip name it" {
	fill "$sysfs/../net/ib0" address=00:00:10:49:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a1:00:01
	for name in mlx5_0/1 mlx5_0:1 " MLX5_0/01 " hca2/1 2:c903:a1:0/1 0x0002c90300a10001 ib0; do
		gives 'map([.ibdev, .port])' '[["mlx5_0",1]]' "$name"
	done
	gives 'map(.port)' '[2]' mlx5_0 2
	gives 'map(.ibdev)' '["rxe0"]' gids eth0
	gives 'map(.ports)' '[2]' hcas mlx5_0/2
	same "$(ibtlstat -j rxe0)" "$(ibtlstat --json rxe0)"
	says 1 "mlx5_0 has no port 3" mlx5_0/3
	says 1 "no HCA is 'eth1'" eth1
}

@test "a mistyped command is misuse" {
	says 2 "'gid' is not a command; did you mean 'gids'?" gid
	says 2 "did you mean 'wait'?" wiat --pkey 5
	says 2 "'show' is not a command" show
	same "$(ibtlstat Find_GID 192.0.2.1)" "$(ibtlstat find-gid 192.0.2.1)"
	says 1 "no HCA is 'hca1'" hca1
	fill "$sysfs/hca10" ibdev=port
	gives 'map(.ibdev)' '["port"]' port
}

@test "errors never reach standard output" {
	for words in "gid" "mlx5_1" "wait --pkey 6 --timeout 0" "--sysfs /nonexistent"; do
		run ! bash -c "/src/scripts/ibtlstat --sysfs $sysfs $words 2>&-"
		[[ -z $output ]]
	done
}

@test "sources are ranked by membership, rate and kind of address" {
	more_gids
	gives 'map([.ibdev, .index, .pkey_index])' \
		'[["mlx5_0",0,2],["rxe0",3,0],["rxe0",4,0],["rxe0",1,0],["rxe0",2,0]]' sources
	gives 'map([.ibdev, .pkey])[-2:]' '[["rxe0","0xffff"],["mlx5_0","0x7fff"]]' sources --pkey ffff
	gives 'map(.ibdev) | unique' '["rxe0"]' sources --pkey ffff --full
	gives 'map(.type)' '["RoCEv2","RoCEv1"]' sources --subnet 192.0.2.7/24
	says 1 "no usable source" sources --subnet 198.51.100.0/24

	fill "$sysfs/hca10/ports/1" rate=100000
	[[ $(ibtlstat sources | sed -n 2p) == rxe0*192.0.2.1*RoCEv2*0xffff*"100 Gb/s"*eth0 ]]
	fill "$sysfs/hca10/ports/1" stale=1
	gives 'map(.ibdev)' '["mlx5_0"]' sources
}

# bats test_tags=prometheus
@test "metrics pass promtool, with odd names and with no HCA" {
	printf '%s\n' 'r"\x0a' >"$sysfs/hca10/ibdev"
	ibtlstat metrics | is_silent promtool check metrics
	labels='{ibdev="mlx5_0",guid="0002:c903:00a1:0000",port="1"}'
	for line in "active$labels 1" "downs_total$labels 2" "rate_bytes_per_second$labels 7000000000" \
		"state_change_timestamp_seconds$labels 1798700000" "timer_catches_total$labels 4"; do
		ibtlstat metrics | grep -qxF "ibtl_port_$line"
	done
	ibtlstat metrics | grep -qF 'ibdev="r\"\\x0a",guid="0211:2233:4455:6677",port="1",state="ACTIVE"'

	rm -r "${sysfs:?}"/*
	ibtlstat metrics | is_silent promtool check metrics
	ibtlstat metrics | grep -qx "ibtl_hcas 0"
	says 2 "has no JSON" metrics -j
}

@test "a GID is found in any spelling" {
	for gid in 192.0.2.1 192.0.2.1/24 ::ffff:192.0.2.1 ::FFFF:C000:201 "[::ffff:c000:0201]" \
		0000:0000:0000:0000:0000:ffff:c000:0201 0x00000000000000000000ffffc0000201; do
		gives 'map([.ibdev, .port, .index])' '[["rxe0",1,3]]' find-gid "$gid"
	done
	for gid in fe80::2:c903:a1:1 FE80::2:C903:A1:1%ib0 fe800000000000000002c90300a10001 \
		fe:80:00:00:00:00:00:00:00:02:c9:03:00:a1:00:01 0xfe80000000000000:0x0002c90300a10001; do
		gives 'map([.ibdev, .port, .index])' '[["mlx5_0",1,0]]' find-gid "$gid"
	done
	says 1 "no port has that GID" find-gid 192.0.2.2
	says 1 "no port has that GID" find-gid 192.0.2.1 mlx5_0
	says 1 "no port has that GID" find-gid ::
}

@test "a partition is found whatever the membership bit" {
	for pkey in 0x8005 8005 5 0X0005 80:05; do
		gives 'map([.port, .index])' '[[1,2],[2,1]]' find-pkey "$pkey"
	done
	gives 'map(.ibdev)' '["rxe0"]' find-pkey --full 7FFF
	gives 'map(.index)' '[2]' find-pkey 5 --full mlx5_0
	says 1 "no port is in that partition" find-pkey 6
}

@test "misuse gives status 2" {
	for gid in "" 192.0.2 192.0.2.256 fe80:::1 0002c90300a10001 0002:c903:00a1:0001 1:2 eth0; do
		says 2 "is not a GID" find-gid "$gid"
	done
	for pkey in 0 0x8000 10000 0x xyz 1_0; do
		says 2 "is not a P_Key" find-pkey "$pkey"
	done
	for seconds in -1 nan soon; do
		says 2 "is not a number of seconds" wait --timeout="$seconds"
	done
	for rate in 100 fast 1..2G -5G; do
		says 2 "is not a rate with its unit" wait --min-rate="$rate"
	done
	says 2 "is not a port" wait --port 0
	says 2 "is not a number of ports" wait --min-ports 0
	says 2 "--full needs --pkey" wait --full
	says 2 "is not an IP subnet" sources --subnet 192.0.2.0/33
	says 2 "unrecognized arguments" --jsno
	says 2 "required" find-gid
}

@test "wait needs all its conditions on one port" {
	gives 'map([.ibdev, .port])' '[["mlx5_0",1],["rxe0",1]]' wait
	gives 'map(.ibdev)' '["rxe0"]' wait --any-address
	gives 'map(.ibdev)' '["rxe0"]' wait --address 192.0.2.1 --active --timeout inf
	gives 'map(.ibdev)' '["mlx5_0"]' wait --pkey 5 --pkey 7fff
	gives 'map(.ibdev)' '["rxe0"]' wait --pkey 7fff --full
	says 1 "after 0 s, no port is ready" wait --pkey 5 --address 192.0.2.1 --timeout 0
	says 1 "mlx5_0/1: has 0x7fff 0x8005, lacks 0x0006" wait --pkey 6 --pkey 5 --timeout 0
	says 1 "rxe0/1: has 0xffff, lacks 0x8005" wait --pkey 8005 rxe0 --timeout 0
	says 1 "lacks 0xffff: it is a limited member" wait --pkey 7fff --full mlx5_0 --timeout 0
	says 1 "rxe0/1: lacks 192.0.2.9" wait --address 192.0.2.9 --address 192.0.2.1 --timeout 0
	says 1 "after 0.2 s, no HCA is 'mlx5_1'" wait mlx5_1 --timeout 0.2
}

@test "wait takes only usable ports and addresses, and says what is wrong" {
	more_gids
	says 1 "has 198.51.100.5 on eth0.5, which is down" wait --address 198.51.100.5 --timeout 0
	says 1 "only in another network namespace" wait --address 198.51.100.6 --timeout 0
	fill "$sysfs/hca10/ports/1" 'sgid_states=1 up\n5 down\n6 other-netns'
	says 1 "rxe0/1: has no IP address" wait --any-address --timeout 0

	says 1 "no port 3" wait --port 3 --timeout 0
	fill "$sysfs/hca2/ports/2" state=ACTIVE
	says 1 "mlx5_0/2: stale" wait mlx5_0/2 --timeout 0
	fill "$sysfs/hca2/ports/2" state=DOWN stale=0
	says 1 "mlx5_0/2: DOWN: no link" wait --pkey 5 --port 2 --timeout 0
	fill "$sysfs/hca2/ports/2" state=INIT
	says 1 "mlx5_0/2: INIT: the link is up, but no subnet manager has set it up" \
		wait --pkey 5 --port 2 --timeout 0
	says 1 "port 2 is not ready" wait --port 2 --port 1 --timeout 0
}

@test "wait holds to the interface, the zone and the HCA that it was given" {
	more_gids
	says 1 "rxe0/1: its GIDs are down" wait eth0.5 --timeout 0
	says 1 "lacks fe80::1%eth0.5" wait --address fe80::1%eth0.5 --timeout 0
	gives length 1 wait --address fe80::1%eth0
	sed -i 's/5 down/5 up/' "$sysfs/hca10/ports/1/sgid_states"
	says 1 "lacks 192.0.2.1" wait eth0.5 --address 192.0.2.1 --timeout 0
	gives 'map(.address)' '["198.51.100.5"]' sources eth0.5

	fill "${sysfs%/*}/net/ib0.8005" operstate=lowerlayerdown \
		address=80:00:00:48:fe:80:00:00:00:00:00:00:00:02:c9:03:00:a1:00:01
	says 1 "mlx5_0/1: ib0.8005 is not up" wait ib0.8005 --timeout 0
	fill "${sysfs%/*}/net/ib0.8005" operstate=up
	gives length 1 wait ib0.8005

	fill "$sysfs/hca2/ports/2" state=ACTIVE stale=0
	says 1 "mlx5_0/2: has no GID" wait mlx5_0/2 --timeout 0
	cp "$sysfs"/hca2/ports/{1,2}/sgids
	gives length 3 wait --port 1 --port 2
	fill "$sysfs/hca2/ports/1" state=DOWN
	says 1 "no HCA has all of those ports ready" wait --port 1 --port 2 --timeout 0

	fill "$sysfs/hca10/ports/1" removing=1
	says 1 "rxe0/1: its HCA is being removed" wait rxe0 --timeout 0
}

@test "wait counts ports, compares rates, and takes units" {
	gives length 2 wait --min-ports 2
	says 1 "only 2 of 3 ports are ready" wait --min-ports 3 --min-ports 1 --timeout 0
	for rate in 56G 56g "56 Gb/s" 56Gbps 56000M 2.5Gbit/s; do
		gives length 2 wait --min-rate "$rate"
	done
	says 1 "rxe0/1: runs at 56 Gb/s, below 100 Gb/s" wait --min-rate 100G --min-rate 1G --timeout 0s
	for time in 100ms 0.1s "0.1 S" 0.1sec; do
		says 1 "after 0.1 s" wait --port 3 --timeout "$time"
	done
	gives length 2 wait --timeout 2min
}

@test "connections and listeners are shown as ss shows sockets" {
	gives 'map([.ibdev, .local, .remote, .ip_port, .age, .client])' \
		'[["rxe0","192.0.2.1","192.0.2.2",3260,125.5,"an iser"]]' connections eth0
	gives 'map([.service_id, .ip_port, .remote, .local_qpn, .client])' \
		'[["0x1f00000000000001",null,"fe80::2:c903:a1:2",null,null]]' connections mlx5_0/2
	says 1 "no connections" connections mlx5_0/1
	[[ $(ibtlstat connections) =~ ESTABLISHED\ +rxe0\ .*\ tcp/3260\ +2min\ +an\ iser ]]
	[[ $(ibtlstat listeners) =~ REMOVED\ +-\ +1\ +RC,UD\ +192.0.2.1\ +udp/7\+2\ +2\ +5\ +9s\ +rds ]]

	echo nonsense >"${sysfs}_cm/cm/listeners"
	says 3 "holds something that ibtl did not write" listeners
	rm -r "${sysfs}_cm"
	says 1 "ibtl_cm is not loaded" connections
}

@test "groups are shown with their addresses and their module" {
	gives 'map([.ibdev, .group, .member, .mlid, .join_state, .client])' \
		'[["rxe0","239.1.2.3","192.0.2.1",null,"full,send-only","ibd"]]' groups
	says 1 "no groups" groups mlx5_0
	rm -r "${sysfs}_sa"
	says 1 "ibtl_sa is not loaded" groups
}

@test "no devices and no module each give a short message" {
	rm -r "${sysfs:?}"/*
	says 1 "ibtlstat: no HCAs"
	run --separate-stderr -1 ibtlstat --json
	[[ $output == "[]" ]]

	rmdir "$sysfs"
	says 3 "ibtl is not loaded" gids
	says 3 "ibtl is not loaded" watch
	says 1 "ibtl is not loaded" wait --timeout 0
}

@test "a device that is half gone is left out, and nonsense is named" {
	rm -r "$sysfs/hca2/ports/2"
	gives 'map(.ibdev)' '["rxe0"]'
	echo nonsense >"$sysfs/hca10/ports/1/sgids"
	says 3 "hca10 holds something that ibtl did not write"
}

@test "a module that lacks a file is too old, and it says to reload" {
	fill "$sysfs/hca10" 'resources=pd=1 client=r'
	says 3 "it lacks a count of 'cq'; reload ibtl" resources
	rm "$sysfs/hca10/resources"
	says 3 "too old for this ibtlstat, since it lacks $sysfs/hca10/resources; reload ibtl"
	rm -r "$sysfs/hca10/limits"
	says 3 "lacks $sysfs/hca10/limits; reload ibtl"
	rm "$sysfs/hca2/ports/2/rate"
	says 3 "lacks $sysfs/hca2/ports/2/rate; reload ibtl" wait
}

@test "--version gives the loaded and the installed version" {
	same "$(ibtlstat --version)" $'loaded: none\ninstalled: none'
	fill "$BATS_TEST_TMPDIR/module/ibtl" version=0.1.0 srcversion=AB
	same "$(ibtlstat --version)" $'loaded: 0.1.0\ninstalled: none'
	gives . '{"loaded":"0.1.0","installed":null,"reload":false}' --version
}

@test "a port that changes during the read is read again" {
	port=$sysfs/hca10/ports/1
	rm "$port/sgids"
	mkfifo "$port/sgids"
	# The state has been read when the table is opened. Change both, and cut a line in two.
	{
		exec 4>"$port/sgids"
		rm "$port/sgids"
		fill "$port" generation=2 state=DOWN sgids=
		echo "3 0000:00" >&4
	} 3>&- &
	gives 'map([.generation, .state])' '[[2,"DOWN"]]' rxe0
}

@test "a closed pipe ends it quietly, and a full disk with a message" {
	for ((slot = 0; slot < 4000; slot++)); do echo "$slot 0x8001"; done >"$sysfs/hca2/ports/1/pkeys"
	{ ibtlstat pkeys --json | head -n 1; } 2>"$BATS_TEST_TMPDIR/errors"
	[[ ! -s $BATS_TEST_TMPDIR/errors ]]

	run -3 bash -c "/src/scripts/ibtlstat --sysfs $sysfs >/dev/full"
	[[ $output == "ibtlstat: [Errno 28] No space left on device" ]]
}

@test "odd names stay text" {
	printf '%s\n' 'm a "b"\x0a\x1b' >"$sysfs/hca10/client_modules"
	printf '%s\n' 'r\x0ax' >"$sysfs/hca10/ibdev"
	gives 'map([.ibdev, .client])' '[["r\\x0ax","a \"b\"\\x0a\\x1b"]]' clients $'r\nx'
}

@test "the JSON keys are the released ones" {
	log=$BATS_TEST_TMPDIR/watch
	/src/scripts/ibtlstat --sysfs "$sysfs" watch --json >"$log" 2>"$log.errors" 3>&- &
	# shellcheck source=tests/guest/rdma.sh
	. /src/tests/guest/rdma.sh
	eventually test -s "$log.errors"
	mv "$sysfs/hca10" "$BATS_TEST_TMPDIR"
	eventually test -s "$log"
	kill $!
	mv "$BATS_TEST_TMPDIR/hca10" "$sysfs"

	{
		jq -r '"watch " + keys[]' "$log"
		ibtlstat --version --json | jq -r '"--version " + keys[]'
		for command in ports hcas limits sources gids pkeys clients resources controllers services \
			connections listeners groups "find-gid 192.0.2.1" "find-pkey 5" wait; do
			# shellcheck disable=SC2086 # some are two words
			ibtlstat $command --json | jq -r ".[] | \"${command% *} \" + keys[]"
		done
	} | LC_ALL=C sort -u | diff /src/abi/json.txt -
}

@test "--help, the man page and the completion know every command and option" {
	# shellcheck source=scripts/ibtlstat.bash
	. /src/scripts/ibtlstat.bash
	complete_words() {
		COMP_WORDS=(ibtlstat --sysfs "$sysfs" "$@")
		COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
		_ibtlstat
		printf '%s\n' "${COMPREPLY[@]}" | sort
	}
	manual=$(sed 's/\\-/-/g' /src/docs/ibtlstat.8)

	listed=$(ibtlstat --help | sed -n 's/^    \([a-z-]\+\).*/\1/p' | sort)
	[[ $listed == *find-gid* && $(complete_words "") == "$listed" ]]
	for command in $listed; do
		options=$(ibtlstat "$command" --help | sed -n 's/^  \(-[hj], \)\?\(--[a-z-]*\).*/\2/p' | sort)
		[[ $(complete_words "$command" -) == "$options" ]]
		for word in $command $options; do
			grep -qw -- "$word" <<<"$manual"
		done
	done
	[[ $(complete_words gids ml) == mlx5_0 ]]
	[[ $(complete_words find-gid "") == "" ]]
}
