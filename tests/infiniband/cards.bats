#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# The samples and the hardware check on the software HCAs, which may do DMA as a PCI device.

load ../subnet

# report MODEL: the check's lines for the first HCA, with one space between words.
report() {
	plug active=1 "model=$1" "pci=$([[ ${DMA:-} ]] && echo 1 || echo 0)"
	modprobe -a ibtl_cm ibtl_sa
	ibtlstat wait swhca0 >/dev/null
	insmod /build/check/ibtl_check.ko device=swhca0
	tr -s ' ' </proc/ibtl_check
	teardown
}

# has_lines TEXT LINE...
has_lines() {
	local line

	for line in "${@:2}"; do
		grep -qxF " $line" <<<"$1" || { echo "no '$line' in: $1" && return 1; }
	done
	lacks FAILED echo "$1"
}

@test "the ping-pong sample and the check's connection run under opensm" {
	[[ -z ${DMA:-} ]] || skip "the other tests are enough"
	plug
	use_umad ib_umad
	start_sm
	ibtlstat wait --min-ports 2
	load_example pingpong rounds=20
	logged "every byte was right"
	modprobe ibtl_cm
	insmod /build/check/ibtl_check.ko device=swhca1
	has_lines "$(tr -s ' ' </proc/ibtl_check)" "connection ok"
}

@test "128 MiB registers on a device that lists 511 pages, if it is behind an IOMMU" {
	case ${DMA:-} in
	bounced) has_lines "$(report mlx4)" "lookups ok" "registration refused: IBT_NOT_SUPPORTED" ;;
	translated) has_lines "$(report mlx4)" {"RC send","RDMA read","128 MiB of vmalloc","UD send"}" ok" ;;
	*) has_lines "$(report mlx4)" "1 MiB of vmalloc ok" "128 MiB of vmalloc refused: IBT_MR_LEN_INVALID" ;;
	esac
}

@test "on each other driver the check works or is refused" {
	local model

	[[ ${DMA:-} != bounced ]] || skip "nothing can be registered"
	for model in mlx5 unknown; do
		has_lines "$(report $model)" {"RC send","RDMA write","1 MiB of vmalloc","UD send"}" ok"
	done
	for model in bnxt_re irdma hns; do
		has_lines "$(report $model)" {"RDMA read","1 MiB of vmalloc","UD send",connection}" ok"
	done
	for model in qedr erdma; do
		has_lines "$(report $model)" "connection ok" "UD send refused: IBT_NOT_SUPPORTED"
	done
	for model in hfi1 ocrdma qib; do
		has_lines "$(report $model)" "lookups ok"
	done
}

# bats test_tags=slow
@test "make check-hardware tries the card, and leaves nothing loaded" {
	[[ -z ${DMA:-} ]] || skip "it builds in the guest"
	unload ibtl
	plug_subnet active=1
	before=$(cut -d' ' -f1 /proc/modules)
	run -0 env ARCH=um make -s check-hardware "DEVICE= SWHCA1"
	[[ $output == *"loads kernel modules"*"swhca1: vendor 0x1405"*"InfiniBand"*"RDMA read"*ok* ]]
	[[ $output != *swhca0* ]]
	same "$(cut -d' ' -f1 /proc/modules)" "$before"
	run -2 make -s check-hardware DEVICE=mlx5_0
	[[ $output == *"there is no device 'mlx5_0'; there are: swhca0 swhca1"* ]]
}
