# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# The steps of scripts/test.

readonly BATS=(bats --tap --timing --print-output-on-failure)

run_lint() {
	unpack_linux
	in_root "$DEBUG_ROOT" "${BATS[@]}" scripts/tests/lint.bats | tally_tap
}

run_sparse() {
	install_ibtl debug
	kbuild . GCOV_PROFILE=y C=2 CF=-Wsparse-error modules
	kbuild samples C=2 CF=-Wsparse-error modules
	tally 1 0
}

# run_plain_build KERNEL: as a packager builds, with W=1, and the shipped modules alone come out.
run_plain_build() {
	install_ibtl "$1"
	kbuild . modules
	[[ $(sed 's|.*/||; s|\..*||' "$CACHE/build/$1/modules.order" | xargs) == \
		"ibtl ibtl_dm ibtl_mad ibtl_umad" ]]
	tally 1 0
}

# run_suite_build KERNEL: stock kernels lack KUnit, so compiling the suites is all that can be shown.
run_suite_build() {
	prepare "$1"
	kbuild kunit KCFLAGS=-DCONFIG_KUNIT_MODULE CONFIG_KUNIT=m ibtl_kunit.o ibtl_mad_kunit.o
	tally 1 0
}

# run_kunit [SUITE]
run_kunit() {
	install_ibtl debug
	kbuild kunit modules
	KERNEL_OPTIONS="kunit.filter_glob=ibtl_${1:-*}" boot_guest "kunit${1:+-$1}" 1200 \
		scripts/guest/covered scripts/guest/kunit ibtl_kunit "seed=${IBTL_SEED:-1}" </dev/null
	tally_kunit || true
	judge_guest
}

# run_mad_kunit SUITE [PARAMETER...]: poison shows memory that nobody has written.
run_mad_kunit() {
	install_ibtl debug
	kbuild kunit modules
	KERNEL_OPTIONS="kunit.filter_glob=ibtl_$1 slub_debug=P" boot_guest "kunit-${1%_\*}" 1500 \
		scripts/guest/covered scripts/guest/mad-kunit "seed=${IBTL_SEED:-1}" "${@:2}" </dev/null
	tally_kunit || true
	judge_guest
}

# boot_bats NAME COMMAND...
boot_bats() {
	boot_guest "$1" "${BATS_SECONDS:-1200}" "${@:2}" </dev/null > >(tally_tap)
	wait $!
	judge_guest
}

# run_guest_bats KERNEL FILE...
run_guest_bats() {
	local wrapper=()

	prepare "$1"
	[[ $1 != debug ]] || wrapper=(scripts/guest/covered)
	boot_bats "$(basename -s .bats "$2")" "${wrapper[@]}" env "SEED=${IBTL_SEED:-1}" \
		"${BATS[@]}" "${@:2}"
}

# run_infiniband [FILE]
run_infiniband() {
	prepare 6.12
	build_programs dm_client
	boot_bats "infiniband${1:+-$1}" env "SEED=${IBTL_SEED:-1}" "${BATS[@]}" \
		"scripts/tests/infiniband/${1:+$1.bats}"
}

# run_root_bats KERNEL FILE...: tests that load nothing, in a root that is thrown away.
run_root_bats() {
	mount_layer "$1" scratch
	use_kernel "$1"
	in_root "$ROOT" env RELEASE="$RELEASE" "${BATS[@]}" "${@:2}" </dev/null | tally_tap
}

# From the last whole runs on the debug kernel.
run_coverage() {
	in_root "$DEBUG_ROOT" scripts/coverage --at-least 95 /cache/build/debug \
		/cache/results/debug-{kunit,kunit-mad,debug,torture,drivers}/gcov
	tally 1 0
}

# expect_failure SECONDS FAULT TEXT: a run with that fault fails, and says TEXT.
expect_failure() {
	local verdict

	boot_guest "fault-$2" "$1" scripts/guest/kunit helpers/ibtl_faulty "fault=$2" </dev/null
	if verdict=$(
		judge_guest && TALLY=/dev/null tally_kunit
	); then
		verdict=passes
	fi
	if [[ $verdict == *"$3"* ]]; then
		echo "ok - $2: $3"
		tally 1 0
	else
		printf 'not ok - %s: %s\n%s\n' "$2" "$3" "$verdict"
		tally 0 1
	fi
}

run_harness() {
	prepare debug
	expect_failure 300 none passes
	expect_failure 300 expectation "failed: 1"
	expect_failure 300 warning "WARNING:"
	expect_failure 300 leak "unreferenced object"
	expect_failure 60 hang "The guest hung"
	KERNEL_OPTIONS=kunit.filter_glob=nothing expect_failure 300 no-cases "Ran 0 tests"

	install_ibtl 6.12
	boot_guest patch-code 300 scripts/guest/patch-code </dev/null
	judge_guest
	tally 1 0
}

# ibtl against an ib_core that is not the kernel's, as with MLNX_OFED or DOCA.
run_foreign_core() {
	unpack_linux
	mount_layer 6.12 scratch
	use_kernel 6.12
	copy_tree
	say "Building another ib_core, and ibtl with and without IB_CORE_DIR"
	quietly foreign-core in_root "$ROOT" scripts/tests/foreign-core/set-up "$RELEASE"
	boot_bats foreign-core "${BATS[@]}" scripts/tests/foreign-core
}

run_abi() {
	install_ibtl debug
	in_root "$ROOT" scripts/list-abi "/lib/modules/$RELEASE/build" \
		"/usr/src/ibtl/$RELEASE/Module.symvers" >"$CACHE/results/c.txt"
	diff -u "$TOP/abi/c.txt" "$CACHE/results/c.txt" ||
		die "the interface differs from abi/c.txt; a line that was released must stay"
	tally 1 0
}

run_ibtlstat() {
	make_root debug
	in_root "$DEBUG_ROOT" "${BATS[@]}" scripts/tests/ibtlstat/files.bats </dev/null | tally_tap
	run_guest_bats 6.12 scripts/tests/ibtlstat/live.bats
}

run_peer() {
	prepare 6.12
	in_root "$ROOT" gcc -O2 -Wall -Wextra -Wno-missing-field-initializers -Werror \
		-o /cache/build/6.12/ibv_peer kunit/peer/ibv_peer.c -libverbs
	boot_bats peer "${BATS[@]}" scripts/tests/peer.bats
}

# Built in one root, and installed, booted and purged in another that has seen no checkout.
run_packages() {
	local tests=scripts/tests/packages

	run_root_bats 6.12 $tests/build.bats
	run_root_bats 6.12 $tests/install.bats
	boot_bats packages "${BATS[@]}" $tests/boot.bats
	in_root "$ROOT" "${BATS[@]}" $tests/purge.bats </dev/null | tally_tap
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
		"swhca1 .* ibtl.sample"; do
		grep -q "^$line" "$log"
	done
	tally 1 0
}

# run_torture_suites SEED SECONDS
run_torture_suites() {
	prepare debug
	KERNEL_OPTIONS="kunit.filter_glob=torture_*" boot_guest torture $((2 * $2 + 600)) \
		scripts/guest/covered scripts/guest/torture "$@" </dev/null
	tally_kunit || true
	judge_guest
}

# run_torture_bats SEED ROUNDS
run_torture_bats() {
	prepare debug
	BATS_SECONDS=$((30 * $2 + 900)) boot_bats drivers scripts/guest/covered \
		env "TORTURE_SEED=$1" "TORTURE_ROUNDS=$2" "${BATS[@]}" scripts/tests/torture
}

run_starve() {
	BATS_SECONDS=1800 run_guest_bats debug scripts/tests/starve.bats
}

# run_torture SEED SECONDS
run_torture() {
	step "torture with software HCAs, seed $1" run_torture_suites "$1" $((($2 + 1) / 2))
	step "torture with rxe and siw, seed $1" run_torture_bats "$1" $((($2 + 8) / 9))
}

# The figures are for people to judge. This only shows that every call answered rightly.
run_bench() {
	run_benchmarks >"$CACHE/results/bench.txt"
	grep -v '^\[' "$CACHE/results/bench.txt"
	tally 1 0
}

# run_cross ARCH COMPILER-PREFIX OPTION...: build and check ibtl for a small kernel of that kind.
run_cross() {
	unpack_linux
	make_root cross
	quietly "cross-$1" in_root "$CACHE/roots/cross" scripts/tests/cross-build "$@"
	tally 1 0
}
