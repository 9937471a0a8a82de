# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Booting a guest on ROOT, and judging how it went. Guests have no network card.

readonly KERNEL_COMPLAINTS='WARNING:|BUG:|UBSAN:|Oops|Kernel panic|INFO: task .* blocked'\
'|INFO: .*(stall|non-static key)|kmemleak: .*(new suspected|disabled)'

# Some virtual machines have a /dev/kvm without the processor's help, on which no guest boots.
has_kvm() {
	[[ -w /dev/kvm ]] && grep -qwE 'vmx|svm' /proc/cpuinfo
}

# boot_guest NAME SECONDS COMMAND...: run the command there, on our standard input and output.
# The guest has the checkout at /src, its build at /build, and OUT at /out. 0 seconds is no limit.
# MACHINE replaces QEMU's options for the processor, and KERNEL_OPTIONS adds to the kernel's.
boot_guest() {
	local seconds=$2 machine=(-accel tcg -cpu qemu64 -smp 2) share shares=() options
	local out=/cache/results/$KERNEL-$1

	make_root qemu
	OUT=$CACHE/results/$KERNEL-$1
	rm -rf "$OUT"
	mkdir -p "$OUT" "$ROOT"/{build,out} "$CACHE/build/$KERNEL"
	printf '%q ' "${@:3}" >"$OUT/command"
	quietly initramfs in_root "$ROOT" scripts/guest/make-initramfs "$RELEASE" "$out/initramfs"

	! has_kvm || machine=(-accel kvm -cpu host -smp 2)
	[[ -z ${MACHINE:-} ]] || read -ra machine <<<"$MACHINE"
	for share in "root:/cache${ROOT#"$CACHE"}" src:/src "build:/cache/build/$KERNEL"; do
		shares+=(-virtfs "local,mount_tag=${share%%:*},path=${share#*:},readonly=on,security_model=none,multidevs=remap")
	done
	options="console=ttyS0 loglevel=7 log_buf_len=4M panic=-1 panic_on_warn=1 oops=panic"
	options+=" mitigations=off no_timer_check acpi=noirq printk.devkmsg=on ${KERNEL_OPTIONS:-}"

	in_root "$CACHE/roots/qemu" timeout --foreground --kill-after=10 "$seconds" \
		qemu-system-x86_64 "${machine[@]}" -m 1G -nodefaults -nic none -display none -no-reboot \
		-kernel "/cache${IMAGE#"$CACHE"}" -initrd "$out/initramfs" -append "$options" \
		"${shares[@]}" -virtfs "local,mount_tag=out,path=$out,security_model=none" \
		-serial "file:$out/console.log" \
		-chardev "stdio,id=io,signal=$( ((seconds)) && echo on || echo off)" -serial chardev:io ||
		echo "$?" >"$OUT/qemu-status"
	rm "$OUT/initramfs"
}

# Print what went wrong with the last guest, if anything, and fail then. Only a guest that came to
# its orderly end has written a status.
judge_guest() {
	if grep -aE -m1 -A40 "$KERNEL_COMPLAINTS" "$OUT/console.log"; then
		[[ ! -s $OUT/leaks ]] || head -n 40 "$OUT/leaks"
		echo "The kernel complained; see $OUT/console.log"
	elif [[ $(cat "$OUT/qemu-status" 2>/dev/null) == 124 ]]; then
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
