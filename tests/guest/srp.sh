# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Linux's ib_srp as an initiator, for the demo, tests and benchmark. rdma.sh must come first.

# Prints the device, once it can be read.
srp_disk() {
	local path

	for path in /sys/class/scsi_disk/*/device/block/*; do
		head -c 512 "/dev/${path##*/}" >/dev/null && echo "/dev/${path##*/}" && return
	done
	false
}

# log_in IBDEV TARGET: sets DISK.
log_in() {
	[[ -d /sys/module/ib_srp ]] || modprobe ib_srp
	modprobe sd_mod
	echo "$2" >"/sys/class/infiniband_srp/srp-$1-1/add_target" || return
	eventually srp_disk
	# shellcheck disable=SC2034 # for the caller
	DISK=$(srp_disk)
}

# by_address IBDEV ADDRESS:PORT: the target at that HCA, for log_in.
by_address() {
	local guid

	read -r guid <"/sys/class/infiniband/$1/node_guid"
	echo "id_ext=${guid//:/},ioc_guid=${guid//:/},dest=$2"
}

log_out() {
	eventually unload ib_srp
}

# serve_disk [PARAMETER...]
serve_disk() {
	modprobe -a ibtl_cm ibtl_dm
	insmod /build/samples/srp/ibt_srp_disk.ko "$@"
}

# serve_with_srpt IBDEV INITIATOR-IBDEV: Linux's own target, with a RAM disk of 16 MiB.
serve_with_srpt() {
	local lio=/sys/kernel/config/target own peer

	read -r own <"/sys/class/infiniband/$1/ports/1/gids/0"
	read -r peer <"/sys/class/infiniband/$2/ports/1/gids/0"
	peer=${peer//:/}
	TPG=$lio/srpt/0x${own//:/}/tpgt_1
	ACL=$TPG/acls/0x0000000000000000${peer:16}

	modprobe ib_srpt "srpt_service_guid=0x$(tr -d : <"/sys/class/infiniband/$1/node_guid")"
	[[ -d $lio ]] || busybox mount -t configfs none /sys/kernel/config
	mkdir -p $lio/core/rd_mcp_0/ram "$TPG/lun/lun_0" "$ACL/lun_0"
	echo rd_pages=4096 >$lio/core/rd_mcp_0/ram/control
	echo 1 >$lio/core/rd_mcp_0/ram/enable
	ln -s $lio/core/rd_mcp_0/ram "$TPG/lun/lun_0/ram"
	ln -s "$TPG/lun/lun_0" "$ACL/lun_0/ram"
	echo 1 >"$TPG/enable"
}

stop_srpt() {
	rm "$ACL/lun_0/ram" "$TPG/lun/lun_0/ram"
	rmdir "$ACL/lun_0" "$ACL" "$TPG/lun/lun_0" "$TPG" "${TPG%/*}" /sys/kernel/config/target/srpt
	rmmod ib_srpt
}
