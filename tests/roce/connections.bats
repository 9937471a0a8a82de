#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# Connections with rdma-core's programs. The client is at 192.0.2.1 on rxe0, the server at .2 on rxe1.

load ../guest

readonly SAMPLE=/build/samples/connect/ibt_connect.ko

setup() {
	modprobe -a rdma_ucm ibtl_cm ibtl_sa
	add_addressed_pair
	ip link set eth0 group 7
	out=$BATS_TEST_TMPDIR/out
	dmesg --clear
}

# start_server PROGRAM [ARGUMENT...]
start_server() {
	start "$out" "$@"
	server=$!
	eventually is_listening
}

server_succeeds() {
	wait "$server" || { cat "$out" && false; }
}

partner_succeeds() {
	eventually logged "ibtl_partner: the talk gave"
	logged "the talk gave IBT_SUCCESS"
}

# bats test_tags=stock
@test "the sample talks to rdma_server, and rdma_client to the sample" {
	start_server rdma_server
	insmod $SAMPLE connect=192.0.2.2 source=192.0.2.1
	server_succeeds
	logged "ibt_connect: received 16 bytes: ''"
	rmmod ibt_connect

	dmesg --clear
	insmod $SAMPLE listen=192.0.2.2
	rdma_client -s 192.0.2.2
	logged "ibt_connect: received 16 bytes: ''"
}

# bats test_tags=stock
@test "the sample in the manner of illumos times its peer, and passes over an iWARP device" {
	! modprobe -q siw || add_device siw0 siw eth5
	insmod $SAMPLE listen=192.0.2.2
	eventually logged "listening on .*: IBT_SUCCESS"
	insmod /build/samples/ported/ibt_ported.ko peer=192.0.2.2 probes=6
	logged "ibt_ported: answer 6 came after [0-9]+ ns"
	same "$(dmesg | grep -c "ibt_ported: .*HCA")" 2

	rdma link delete rxe0
	unload ibt_ported ibt_connect
	run ! insmod /build/samples/ported/ibt_ported.ko peer=192.0.2.2
	logged "a probe failed: IBT_CM_FAILURE"
	lacks "ibtl: .*ibt_ported" dmesg
}

@test "the sample talks to itself, and names what is wrong" {
	insmod $SAMPLE 'listen=" 192.0.2.2"' connect=192.0.2.2 source=192.0.2.1 port=99 message=ping
	same "$(dmesg | grep -c "received 16 bytes: 'ping'")" 2
	rmmod ibt_connect

	run ! insmod $SAMPLE connect=192.0.2.2
	logged "no connection to 192.0.2.2: IBT_CM_INVALID_SID"
	run ! insmod $SAMPLE connect=example
	logged "connect must be an IPv4 or IPv6 address"
	start_server rdma_server
	run ! insmod $SAMPLE listen=192.0.2.2
	logged "failed: IBT_CM_SERVICE_EXISTS"
}

# bats test_tags=stock
@test "rping checks what ibtl reads and writes, and ibtl what rping does" {
	load_helper partner program=rping serve=1
	timeout 60 rping -c -I 192.0.2.1 -a 192.0.2.2 -C 3 -S 3000 -V
	partner_succeeds
	rmmod ibtl_partner

	dmesg --clear
	start_server rping -s -a 192.0.2.2 -C 3 -S 3000
	load_helper partner program=rping
	partner_succeeds
}

@test "ucmatose makes 50 connections, and takes as many" {
	load_helper partner program=ucmatose serve=1 count=50
	timeout 60 ucmatose -b 192.0.2.1 -s 192.0.2.2 -c 50 -C 3
	partner_succeeds
	rmmod ibtl_partner

	dmesg --clear
	start_server ucmatose -b 192.0.2.2 -c 50 -C 3
	load_helper partner program=ucmatose count=50
	partner_succeeds
	server_succeeds
}

# bats test_tags=stock
@test "udaddy finds ibtl's service, and ibtl finds udaddy's" {
	load_helper partner program=udaddy serve=1
	timeout 60 udaddy -b 192.0.2.1 -s 192.0.2.2 -C 3
	partner_succeeds
	rmmod ibtl_partner

	dmesg --clear
	start_server udaddy -b 192.0.2.2 -C 3
	load_helper partner program=udaddy
	partner_succeeds
	server_succeeds
}

@test "ibtlstat and the tracepoint show connections, which end when their module goes" {
	local tracing=/sys/kernel/tracing

	[[ -e $tracing/trace ]] || busybox mount -t tracefs tracefs $tracing
	echo 1 >$tracing/events/ibtl_cm/enable
	load_helper partner program=ucmatose serve=1 count=2 forget=1
	start "$out" ucmatose -b 192.0.2.1 -s 192.0.2.2 -c 2 -C 3
	server=$!
	partner_succeeds

	same "$(ibtlstat connections rxe1 -j |
		jq -c 'map([.client, .state, .role, .local, .remote, .ip_port, .age < 600]) | unique')" \
		'[["a partner","ESTABLISHED","passive","192.0.2.2","192.0.2.1",7471,true]]'
	[[ $(ibtlstat listeners) =~ LISTEN\ +rxe1\ +1\ +RC,UD\ +192.0.2.2\ +tcp/7471\ +0\ +0\ .*a\ partner ]]
	run -1 ibtlstat connections rxe0
	find /sys/class/ibtl_cm/cm/ -maxdepth 1 -type f ! -name uevent -printf 'cm/%P\n' |
		released sysfs-connections

	rmmod ibtl_partner
	logged "module ibtl_partner went without detaching client 'a partner'"
	server_succeeds
	run -1 ibtlstat listeners
	eventually holds /sys/class/ibtl_cm/cm/connections ""
	echo 0 >$tracing/events/ibtl_cm/enable
	same "$(sed -n 's/.*service_id=0x1061d2f .* to=//p' $tracing/trace | sort | uniq -c | xargs)" \
		"2 CLOSED 2 DREQ_SENT 2 ESTABLISHED 2 REP_SENT 2 REQ_RCVD 2 TIMEWAIT"
}

# bats test_tags=stock
@test "the sample serves again on a device that comes back, and over a VLAN" {
	insmod $SAMPLE listen=192.0.2.2
	rdma link delete rxe1
	rdma link add rxe1 type rxe netdev eth0-peer
	eventually rdma_client -s 192.0.2.2
	rmmod ibt_connect

	modprobe 8021q || return 0
	ip link add link eth0 name eth0.5 type vlan id 5
	ip link set eth0.5 up
	ip address add 198.51.100.1/24 dev eth0.5
	ibtlstat wait --address 198.51.100.1
	insmod $SAMPLE listen=198.51.100.1 connect=198.51.100.1 message=tagged
	logged "received 16 bytes: 'tagged'"
}

# fields ATTRIBUTE FIELD...: of the first message of that kind in the capture.
fields() {
	awk -F '\t' -v kind="$1" '$1 == kind { $1 = ""; $0 = $0; gsub(/ +/, " "); print; exit }' "$out.txt" |
		xargs
}

# bats test_tags=slow
@test "tshark finds in the messages what the client asked for" {
	local name names=()

	command -v dumpcap || skip "only the debug kernels' root has tshark"
	start "$out.log" dumpcap -i eth0 -f udp -w "$out.pcap"
	local capture=$!
	eventually grep -q File: "$out.log"
	start_server rping -s -a 192.0.2.2 -C 3 -S 3000
	load_helper partner program=rping
	partner_succeeds
	rmmod ibtl_partner
	dmesg --clear
	load_helper partner program=rping serve=1
	timeout 60 rping -c -I 192.0.2.1 -a 192.0.2.2 -C 3
	partner_succeeds
	eventually grep -qa welcome "$out.pcap"
	kill $capture
	wait $capture

	for name in req.{serviceid.{protocol,dport},startpsn,retrcount,rnrretrcount,maxcmretr} \
		req.{responderres,initdepth,ip_cm.{sport,sip4,dip4,private}} rep.{rnrretrcount,private} \
		dreq.private; do
		names+=(-e "infiniband.cm.$name")
	done
	tshark -r "$out.pcap" -Y infiniband.mad -T fields -e infiniband.mad.attributeid "${names[@]}" \
		>"$out.txt"
	cat "$out.txt"
	[[ $(fields 0x0010) == "0x06 0x1c06 0xabcdef 0x06 0x07 0x0b 0x01 0x01 0x1267 192.0.2.1 192.0.2.2 $(hex knock)00"* ]]
	grep -P "^0x0013\t.*\t0x07\t$(hex welcome)00" "$out.txt"
	[[ $(fields 0x0015) == "$(hex goodbye)00"* ]]
}

hex() {
	printf %s "$1" | od -An -tx1 | tr -d ' '
}

@test "the hardware check passes on rxe" {
	insmod /build/check/ibtl_check.ko device=rxe1
	same "$(grep -c ' ok$' /proc/ibtl_check)" 9
	rmmod ibtl_check
}
