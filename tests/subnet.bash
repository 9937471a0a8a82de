# SPDX-License-Identifier: GPL-2.0-only
# What the tests on the InfiniBand subnet share. Each starts with an empty log, and no module.
# shellcheck source=tests/guest.bash
. /src/tests/guest.bash
# shellcheck source=tests/guest/subnet.sh
. /src/tests/guest/subnet.sh

PATH+=:/build/tests/programs

# The subnet comes before ibtl, so that MADs still arrive while ibtl lets go of an HCA.
plug() {
	unload ibtl
	plug_subnet "$@"
	modprobe ibtl
}

# Its user verbs need the place of rdma_rxe.
setup_file() {
	unload rdma_rxe ibtl
}

stop_background() {
	[[ ${background[*]} ]] || return 0
	kill "${background[@]}"
	wait "${background[@]}" || true
	background=()
}

teardown() {
	stop_background
	stop_sm
	[[ ! -d /tmp/opensm ]] || rm -r /tmp/opensm
	unload ib_srp ibt_{connect,controller,pingpong,query,rails,srp_disk,watch} \
		ibtl_{check,cm,sa,starver,target,probe,devices,dm,umad,mad} \
		ib_{srpt,umad} ibtl_{subnet,swhca} ibtl
}

# load_example NAME [PARAMETER...]
load_example() {
	insmod "/build/samples/$1/ibt_$1.ko" "${@:2}"
}

# dm_bit_is IBDEV 0|1
dm_bit_is() {
	local mask

	read -r mask <"/sys/class/infiniband/$1/ports/1/cap_mask" && (((mask >> 19 & 1) == $2))
}

# compare_drivers ROUNDS
compare_drivers() {
	local driver outcome rare=()

	echo "# seed ${SEED:=1}" >&3
	for driver in ib_umad ibtl_umad; do
		plug active=1
		use_umad $driver
		umad_compare "$SEED" "$1" >/out/$driver.txt
		teardown
	done
	diff -U4 /out/{ib_umad,ibtl_umad}.txt | cut -c1-300 | head -n 60
	cmp /out/{ib_umad,ibtl_umad}.txt

	# Else it would agree by doing nothing. These two come about once in six rounds.
	(($1 < 100)) || rare=(read:\ {EFAULT,ENOSPC})
	for outcome in "${rare[@]}" read:\ {[0-9],EAGAIN,EINVAL} write:\ {[0-9],EFAULT,EINVAL,EIO} \
		"timeout: 1" "second issm: EAGAIN" "killed: 9" "register, removed: EPIPE"; do
		grep -q "$outcome" /out/ibtl_umad.txt || { echo "no '$outcome'" && false; }
	done
}
