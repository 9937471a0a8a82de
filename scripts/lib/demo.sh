# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# show_demo [--infiniband] [--shell]
show_demo() {
	local fabric=roce

	install_ibtl 6.12
	say "Building the samples against the installed headers"
	kbuild samples modules
	if [[ $* == *--infiniband* ]]; then
		fabric=infiniband
		say "Building the software HCAs"
		kbuild kunit modules
	fi

	say "Booting the guest ($(has_kvm && echo "with KVM" || echo "emulated, as there is no KVM"))"
	if [[ $* == *--shell* ]]; then
		boot_guest demo 0 scripts/guest/demo $fabric --shell
	else
		boot_guest demo 300 scripts/guest/demo $fabric </dev/null
	fi
	judge_guest >&2
}
