# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Counting results. Steps run in subshells, so the counts are kept in a file.

TALLY=$CACHE/run/tally

start_tally() {
	: >"$TALLY"
}

# tally PASSED FAILED
tally() {
	echo "$1 $2 $STEP" >>"$TALLY"
}

# step NAME COMMAND...: go on whatever happens. A step that fails, or passes nothing, counts as failed.
step() {
	local STEP=$1 began=$SECONDS status

	say "$STEP"
	set +e
	(
		set -e
		"${@:2}"
	)
	status=$?
	set -e

	awk -v step="$STEP" -v status=$status '
		{ counts = $1 " " $2 " " }
		$0 == counts step { passed += $1; failed += $2 }
		END { exit !failed && (status || !passed) }' "$TALLY" || tally 0 1
	say "$STEP: $((SECONDS - began)) s"
}

# side_by_side FUNCTION NAME...: a step "FUNCTION NAME" for each, as many at a time as there are
# CPUs. Each one's output comes when it ends. LANE tells them apart, and counts from 0.
side_by_side() {
	local LANE lanes name log

	lanes=$(nproc)
	if (($# == 2)); then
		step "$2" "$1" "$2"
		return
	fi
	for ((LANE = 0; LANE < lanes; LANE++)); do
		for name in "${@:2}"; do
			log=$CACHE/run/step-${name//\//_}
			mkdir "$log" 2>/dev/null || continue
			step "$name" "$1" "$name" >"$log/output" 2>&1 </dev/null
			touch "$log/ended"
			flock "$TALLY" cat "$log/output"
		done &
	done
	# A background job ignores Ctrl-C, and would go on with the next step.
	trap 'trap - TERM && kill 0' INT TERM
	wait
	trap - INT TERM

	for name in "${@:2}"; do
		[[ -e $CACHE/run/step-${name//\//_}/ended ]] || STEP=$name tally 0 1
	done
}

# Show TAP from bats and count it. A test that was planned and did not report has failed.
tally_tap() {
	local tap planned passed skipped

	tap=$(mktemp -p "$CACHE/run")
	stdbuf -oL tr -d '\r' | tee "$tap"
	planned=$(sed -n 's/^1\.\.\([0-9]*\)$/\1/p' "$tap")
	passed=$(grep -c '^ok ' "$tap" || true)
	skipped=$(grep -c '^ok .* # skip' "$tap" || true)
	tally $((passed - skipped)) $((${planned:-$passed + 1} - passed))
}

# Show the KUnit results of the last guest and count them. Fails if there were none.
tally_kunit() {
	local report=$OUT/kunit.txt status=0 part passed ran skipped

	# Each load of the module makes a report, and kunit.py reads one. The first is the kernel's own.
	sed -n '/Run .*init as init process/,$p' "$OUT/console.log" |
		csplit --quiet --prefix="$OUT/ktap." --digits=4 - '/^\[[ .0-9]*\] KTAP version/' '{*}'
	(($(find "$OUT" -name 'ktap.*' | wc -l) == 1)) || rm "$OUT/ktap.0000"
	for part in "$OUT"/ktap.*; do
		# kunit.py fails a report that skips everything, as one model of a driver may.
		in_root "$ROOT" python3 -B /cache/linux/source/tools/testing/kunit/kunit.py parse \
			<"$part" >"$part.txt" || grep -q 'tests: skipped: [0-9]*$' "$part.txt" || status=1
		cat "$part.txt"
	done >"$report"
	sed -E 's/^\[[0-9:]+\] //' "$report" | grep -vE '^(\[PASSED\]|=+ .* =+$|=+$|Elapsed)' || true

	ran=$(sum_of 'Ran' "$report")
	passed=$(sum_of 'Ran .* passed:' "$report")
	skipped=$(sum_of 'Ran .* skipped:' "$report")
	tally "$passed" $((ran - passed - skipped))
	((status == 0 && passed > 0))
}

# sum_of REGEX FILE: of the numbers that follow it.
sum_of() {
	sed -n "s/.*$1 \([0-9]*\).*/\1/p" "$2" | awk '{ sum += $1 } END { print sum + 0 }'
}

finish_tally() {
	awk '{ passed += $1; failed += $2 }
		$2 { $1 = $2 = ""; print "FAILED:" substr($0, 2) }
		END { print passed + 0 " passed, " failed + 0 " failed"; exit failed || !passed }' "$TALLY"
}
