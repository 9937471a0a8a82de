# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# show_demo [--shell]
show_demo() {
	install_ibtl 6.12
	say "Building the samples against the installed headers"
	kbuild samples/watch modules
	kbuild samples/pingpong modules

	say "Booting the guest ($(has_kvm && echo "with KVM" || echo "emulated, as there is no KVM"))"
	if (($#)); then
		boot_guest demo 0 scripts/guest/demo --shell
	else
		boot_guest demo 300 scripts/guest/demo </dev/null
	fi
	judge_guest >&2
}
