# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Booting a guest on ROOT, and judging how it went. Guests have no network card.

readonly KERNEL_COMPLAINTS='WARNING:|BUG:|UBSAN:|Oops|Kernel panic|INFO: task .* blocked'\
'|INFO: .*(stall|non-static key)|kmemleak: .*(new suspected|disabled)'

# Some virtual machines have a /dev/kvm without the processor's help, on which no guest boots.
has_kvm() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

readonly STRICT_OPTIONS="loglevel=7 log_buf_len=4M panic=-1 panic_on_warn=1 oops=panic printk.devkmsg=on"

# boot_qemu SECONDS, with OUT. MACHINE replaces QEMU's options for the processor.
boot_qemu() {
	local machine=(-accel tcg -cpu qemu64 -smp 2) out=/cache${OUT#"$CACHE"} share shares=()
	local options="$STRICT_OPTIONS console=ttyS0 mitigations=off no_timer_check acpi=noirq"

	make_root qemu
	quietly "initramfs-${OUT##*/}" in_root "$ROOT" tests/guest/make-initramfs "$RELEASE" "$out/initramfs"

	! has_kvm || machine=(-accel kvm -cpu host -smp 2)
	[[ -z ${MACHINE:-} ]] || read -ra machine <<<"$MACHINE"
	for share in "root:/cache${ROOT#"$CACHE"}" src:/src "build:/cache/build/$KERNEL"; do
		shares+=(-virtfs "local,mount_tag=${share%%:*},path=${share#*:},readonly=on,security_model=none,multidevs=remap")
	done

	in_root "$CACHE/roots/qemu" timeout --foreground --kill-after=10 "$1" \
		qemu-system-x86_64 "${machine[@]}" -m 2G -nodefaults -nic none -display none -no-reboot \
		-kernel "/cache${IMAGE#"$CACHE"}" -initrd "$out/initramfs" \
		-append "$options ${KERNEL_OPTIONS:-}" \
		"${shares[@]}" -virtfs "local,mount_tag=out,path=$out,security_model=none" \
		-serial "file:$out/console.log" \
		-chardev "stdio,id=io,signal=$( (($1)) && echo on || echo off)" -serial chardev:io ||
		echo "$?" >"$OUT/exit-status"
	rm "$OUT/initramfs"
}

# boot_uml SECONDS, with OUT. In time-travel mode its clock skips ahead whenever it is idle.
boot_uml() {
	local options

	read -ra options <<<"$STRICT_OPTIONS ${KERNEL_OPTIONS:-}"
	in_root "$ROOT" tests/guest/start-uml "$1" "${LANE:-0}" "/cache${OUT#"$CACHE"}" "${options[@]}" \
		</dev/null 2>&1 | cat >"$OUT/console.log" || echo "$?" >"$OUT/exit-status"
	[[ ! -e $OUT/output ]] || cat "$OUT/output"
}

# boot_guest NAME SECONDS COMMAND...: run the command there, with our standard output. The guest has
# the checkout at /src, its build at /build, and OUT at /out. 0 seconds is no limit. KERNEL_OPTIONS
# adds to the kernel's. A guest in QEMU has our standard input too.
boot_guest() {
	OUT=$CACHE/results/$KERNEL-$1
	rm -rf "$OUT"
	mkdir -p "$OUT" "$CACHE/build/$KERNEL"
	printf '%q ' "${@:3}" >"$OUT/command"
	if [[ $KERNEL == uml ]]; then
		boot_uml "$2"
		ln -s "../results/${OUT##*/}/gcov" "$CACHE/run/gcov-$1"
	else
		boot_qemu "$2"
	fi
}

# Print what went wrong with the last guest, if anything, and fail then. Only a guest that came to
# its orderly end has written a status.
judge_guest() {
	if grep -aE -m1 -A40 "$KERNEL_COMPLAINTS" "$OUT/console.log"; then
		[[ ! -s $OUT/leaks ]] || head -n 40 "$OUT/leaks"
		echo "The kernel complained; see $OUT/console.log"
	elif [[ $(cat "$OUT/exit-status" 2>/dev/null) =~ ^(124|137)$ ]]; then
		echo "The guest hung; see $OUT/console.log"
	elif [[ ! -s $OUT/status ]]; then
		tail -n 20 "$OUT/console.log"
		echo "The guest died; see $OUT/console.log"
	elif [[ $(<"$OUT/status") != 0 ]]; then
		echo "The guest's command failed; see $OUT"
	else
		return 0
	fi
	return 1
}
