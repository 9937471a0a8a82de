# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The steps of scripts/test.

readonly BATS=(bats --tap --timing --print-output-on-failure)

# run_host_bats FILE [OPTION...]: tests that neither load nor change anything.
run_host_bats() {
	unpack_linux
	in_root "$DEBUG_ROOT" "${BATS[@]}" "${@:2}" "$1" </dev/null | tally_tap
}

# run_root_bats KERNEL FILE: tests that load nothing, in a layer that the next run throws away.
run_root_bats() {
	mount_layer "$1" "scratch-${2//\//-}"
	use_kernel "$1"
	bats_in_root "$2"
}

bats_in_root() {
	in_root "$ROOT" env RELEASE="$RELEASE" "${BATS[@]}" "$@" </dev/null | tally_tap
}

run_abi() {
	install_ibtl uml
	in_root "$ROOT" env ARCH=um tests/list-abi "/lib/modules/$RELEASE/build" \
		"/usr/src/ibtl/$RELEASE/Module.symvers" >"$CACHE/results/c.txt"
	diff -u "$TOP/abi/c.txt" "$CACHE/results/c.txt" ||
		die "the interface differs from abi/c.txt; a line that was released must stay"
	tally 1 0
}

# boot_kunit NAME SECONDS COMMAND...
boot_kunit() {
	local status=0

	boot_guest "$@" </dev/null
	tally_kunit || status=1
	judge_guest || status=1
	return $status
}

# run_kunit KERNEL GLOB [PARAMETER...]: the suites whose names, after "ibtl_", match.
run_kunit() {
	local module=ibtl_kunit options="${KERNEL_OPTIONS:-} kunit.filter_glob=ibtl_$2" seconds=1500

	# The suites run once for each model.
	[[ -z ${MODELS:-} ]] || seconds=3600
	prepare "$1" kunit
	if [[ $2 == mad_* ]]; then
		module=ibtl_mad_kunit
		# Poison shows memory that nobody has written. With it, KASAN stops User Mode Linux at boot.
		[[ $1 == uml ]] || options+=" slub_debug=P"
	elif [[ $2 == @(card|conn|sa)_* ]]; then
		module=ibtl_${2%%_*}_kunit
	fi
	# In QEMU the usual 20,000 take so long that the kernel sees a hung task.
	[[ $1 == uml || $2 != sa_* ]] || set -- "$@" replies=1000
	KERNEL_OPTIONS=$options boot_kunit "kunit-${2//\*/all}${MODELS:+-models}${DMA:+-$DMA}" $seconds \
		env "MODELS=${MODELS:-}" "DMA=${DMA:-}" tests/guest/kunit "$IBTL_SEED" "kunit/$module" "${@:3}"
}

# In several guests, since the kernel takes a case of two minutes for a hung task.
run_fuzz() {
	local i

	for i in {0..4}; do
		IBTL_SEED=$((IBTL_SEED + i)) run_kunit smp mad_fuzz requests=20000
	done
}

# run_torture_suites KERNEL SEED SECONDS
run_torture_suites() {
	prepare "$1" kunit
	KERNEL_OPTIONS="kunit.filter_glob=torture_*" boot_kunit torture $((2 * $3 + 600)) \
		tests/guest/torture "$2" "$3"
}

# boot_bats NAME BATS-ARGUMENT...
boot_bats() {
	boot_guest "$1${DMA:+-$DMA}" "${BATS_SECONDS:-1200}" env "SEED=$IBTL_SEED" \
		"TORTURE_ROUNDS=${ROUNDS:-3}" "DMA=${DMA:-}" "${BATS[@]}" "${@:2}" </dev/null > >(tally_tap)
	wait $!
	judge_guest
}

# run_guest_bats KERNEL FILE [BATS-OPTION...]: such as roce/gids.
run_guest_bats() {
	prepare "$1"
	boot_bats "${2//\//-}" "${@:3}" "tests/$2.bats"
}

# with_dma translated|passed|bounced COMMAND...: in its guests, the software HCAs do DMA that way.
with_dma() {
	local options=intel_iommu=on iommu="-device intel-iommu"

	[[ $1 != passed ]] || options+=" iommu=pt"
	[[ $1 != bounced ]] || options=swiotlb=force iommu=
	# QEMU can fail an assertion in iotlb_to_section() if a second CPU runs while PCI is probed.
	options+=" maxcpus=1"
	MACHINE="-accel tcg -cpu qemu64 -smp 2 -machine q35 $iommu -device pci-testdev" \
		KERNEL_OPTIONS=$options DMA=$1 "${@:2}"
}

# run_tagged_bats KERNEL TAG. bats takes long to read a file in a guest, so it gets only those needed.
run_tagged_bats() {
	local files

	prepare "$1"
	mapfile -t files < <(cd "$TOP" && grep -lE "^# bats (test|file)_tags=.*$2" tests/*/*.bats)
	boot_bats "$2" --filter-tags "$2" "${files[@]}"
}

# run_torture_bats KERNEL SEED ROUNDS
run_torture_bats() {
	IBTL_SEED=$2 ROUNDS=$3 BATS_SECONDS=$((30 * $3 + 900)) run_guest_bats "$1" torture/drivers
}

# Of the guests of this run on User Mode Linux.
run_coverage() {
	local runs=("$CACHE"/run/gcov-*)

	in_root "$DEBUG_ROOT" tests/coverage --at-least 95 /cache/build/uml "${runs[@]/#"$CACHE"//cache}"
	tally 1 0
}

# public_versions DIRECTORY. What ibtl's modules export to each other has a namespace.
public_versions() {
	awk -F'\t' '!$5 { print $1, $2 }' "$1/Module.symvers" | sort
}

# As a packager builds, with W=1, but with one more field in each private struct.
run_grown_build() {
	in_root "$ROOT" tests/stock/grow-structs "/cache/build/$KERNEL/grown"
	kbuild grown modules
	[[ $(sed 's|.*/||; s|\..*||' "$CACHE/build/$KERNEL/grown/modules.order" | xargs) == \
		"ibtl ibtl_cm ibtl_dm ibtl_mad ibtl_sa ibtl_umad" ]]
	tally 1 0

	grep -qx CONFIG_MODVERSIONS=y "$ROOT/boot/config-$RELEASE" || return 0
	same_versions "$(public_versions "$ROOT/usr/src/ibtl/$RELEASE")" \
		"$(public_versions "$CACHE/build/$KERNEL/grown")"
}

# same_versions PLAIN GROWN
same_versions() {
	[[ $1 == *ibt_open_hca* ]] || die "the build has no symbol versions"
	diff <(echo "$1") <(echo "$2") || die "those symbols' versions depend on a private struct"
	tally 1 0
}

# object_versions DIRECTORY OBJECT...: before Linux 5.19, each version is a symbol of its object.
object_versions() {
	in_root "$ROOT" env -C "/cache/build/$KERNEL/$1" nm "${@:2}" | grep __crc_
}

# run_stock KERNEL
run_stock() {
	prepare "$1"
	run_grown_build
	run_tagged_bats "$1" stock
}

# The oldest kernel and Python that ibtl supports. Nothing is booted.
run_oldest() {
	local objects

	mapfile -t objects < <(cd "$TOP" && find ibtl -name exports.c | sed 's/c$/o/')
	mount_layer 5.10 oldest
	use_kernel 5.10
	copy_tree
	kbuild . modules
	tally 1 0

	# The newest kernel has no symbol versions, so without this only --full would compare them.
	in_root "$ROOT" tests/stock/grow-structs "/cache/build/$KERNEL/exports"
	kbuild exports "${objects[@]}"
	same_versions "$(object_versions . "${objects[@]}")" "$(object_versions exports "${objects[@]}")"

	bats_in_root --filter-tags '!prometheus' tests/ibtlstat.bats
}

run_clang() {
	unpack_linux
	mount_layer clang scratch
	RELEASE='' bats_in_root tests/install/clang.bats
}

run_rpm() {
	run_root_bats 6.1 tests/packages/rpm.bats
}

# run_all_on_stock KERNEL: all the bats tests that need neither siw nor the tools of InfiniBand.
run_all_on_stock() {
	prepare "$1"
	boot_bats all tests/roce/{devices,gids,observe,traffic}.bats tests/infiniband/management.bats
}

# run_suite_build KERNEL: stock kernels lack KUnit, so compiling the suites is all that can be shown.
run_suite_build() {
	prepare "$1"
	kbuild kunit KCFLAGS=-DCONFIG_KUNIT_MODULE CONFIG_KUNIT=m ibtl_{fixture,kunit,mad_kunit}.o
	tally 1 0
}

# expect_failure SECONDS FAULT TEXT: a run with that fault fails, and says TEXT.
expect_failure() {
	local verdict

	if verdict=$(TALLY=/dev/null boot_kunit "fault-$2" "$1" \
		tests/guest/kunit 1 tests/modules/ibtl_faulty "fault=$2"); then
		verdict=passes
	fi
	if [[ $verdict == *"$3"* && ($2 == none || $verdict != passes) ]]; then
		echo "ok - $2: $3"
		tally 1 0
	else
		printf 'not ok - %s: %s\n%s\n' "$2" "$3" "$(tail -n 60 <<<"$verdict")"
		tally 0 1
	fi
}

# run_harness KERNEL SECONDS: how long to wait for a guest that hangs.
run_harness() {
	prepare "$1"
	expect_failure 300 none passes
	expect_failure 300 expectation "failed: 1"
	expect_failure 300 warning "WARNING:"
	expect_failure 300 freed-lock "KASAN: slab-use-after-free"
	expect_failure 300 freed-unlock "KASAN: slab-use-after-free"
	expect_failure 300 leak "unreferenced object"
	# Or the kernel would find the hang first, where the clock skips ahead.
	KERNEL_OPTIONS=sysctl.kernel.hung_task_timeout_secs=0 expect_failure "$2" hang "The guest hung"
	KERNEL_OPTIONS=kunit.filter_glob=nothing expect_failure 300 no-cases "Ran 0 tests"
}

run_lockdep() {
	local verdict

	prepare uml
	boot_guest lockdep 300 tests/guest/wait-under-lock </dev/null
	verdict=$(judge_guest) || true
	[[ $verdict == *"possible circular locking"*"(ibtl handler)take_lock"* ]] ||
		die "lockdep did not report a wait under the handler's lock: $verdict"
	tally 1 0
}

run_patch_code() {
	install_ibtl 6.12
	boot_guest patch-code 300 tests/guest/patch-code </dev/null
	judge_guest
	tally 1 0
}

# ibtl against an ib_core that is not the kernel's, as with MLNX_OFED or DOCA.
run_foreign_core() {
	unpack_linux
	mount_layer 6.12 foreign-core
	use_kernel 6.12
	bats_in_root tests/foreign-core/build.bats
	boot_bats foreign-core tests/foreign-core/load.bats
}

# Leaves the tree of the last release at /cache/run/released, from the checkout's history.
unpack_release() {
	mkdir "$CACHE/run/released"
	git -C "$TOP" archive "$(<"$TOP/abi/release.txt")" | tar -x -C "$CACHE/run/released" ||
		die "the tests of upgrading need a clone that has the commit in abi/release.txt"
}

# run_upgrade KERNEL
run_upgrade() {
	once unpack_release
	run_root_bats "$1" tests/install/upgrade.bats
	boot_bats upgraded tests/install/upgraded.bats
}

# Built in one root, and installed, booted and purged in another that has seen no checkout.
run_packages() {
	once unpack_release
	run_root_bats 6.12 tests/packages/build.bats
	run_root_bats 6.12 tests/packages/install.bats
	boot_bats packages tests/packages/boot.bats
	bats_in_root tests/packages/purge.bats
}

run_demo() {
	local log=$CACHE/results/demo.txt event line

	show_demo </dev/null | tee "$log"
	for event in "port 1: active" "is down" "is up" "is leaving"; do
		grep -q "^ibt_watch: .* $event" "$log"
	done
	grep -q "^ibt_pingpong: every byte was right" "$log"
	tally 1 0

	show_demo --infiniband </dev/null | tee "$log"
	for line in "ibt_watch: .* "{"is up","changed: 0x2","is down"} "ibt_query: path" \
		"swhca1 .* ibtl.sample" "This file came across the cable"; do
		grep -q "^$line" "$log"
	done
	tally 1 0
}

# The figures are for people to judge. This only shows that every call answered rightly.
run_bench() {
	run_benchmarks >"$CACHE/results/bench.txt"
	grep -v '^\[' "$CACHE/results/bench.txt"
	tally 1 0
}

run_large_pages() {
	local out=/cache/results/large-pages OUT=$CACHE/results/large-pages

	mount_layer arm64 build
	rm -rf "$OUT"
	quietly build-arm64 in_root "$ROOT" tests/arm64/build $out
	in_root "$ROOT" timeout 900 qemu-system-aarch64 -machine virt -cpu neoverse-n1 -smp 2 -m 2G \
		-nodefaults -nic none -display none -no-reboot -kernel $out/Image -initrd $out/initramfs \
		-append "$STRICT_OPTIONS console=ttyAMA0 mitigations=off" -serial file:$out/console.log ||
		echo "$?" >"$OUT/exit-status"
	! grep -q "^All is well" "$OUT/console.log" || echo 0 >"$OUT/status"
	judge_guest
	tally 1 0
}

# run_cross ARCH COMPILER-PREFIX OPTION...: build and check ibtl for a small kernel of that kind.
run_cross() {
	unpack_linux
	make_root cross
	quietly "cross-$1" in_root "$CACHE/roots/cross" tests/cross-build "$@"
	tally 1 0
}
