# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

run_benchmarks() {
	local figures=(/cache/results/6.12-bench-{count,wall}/figures)

	prepare 6.12
	prepare 6.12 bench

	say "Counting instructions, on one emulated CPU"
	MACHINE="-accel tcg -cpu qemu64 -smp 1 -icount shift=0,sleep=off" \
		boot_guest bench-count 1800 tests/guest/bench count </dev/null >&2
	judge_guest >&2
	say "Measuring wall time, on two CPUs"
	boot_guest bench-wall 900 tests/guest/bench wall </dev/null >&2
	judge_guest >&2

	in_root "$ROOT" bench/report "${figures[@]}"
	in_root "$ROOT" bench/report --json "${figures[@]}" | tee "$CACHE/results/bench.json"
}
