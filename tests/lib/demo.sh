# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash

# show_demo [--infiniband] [--shell]
show_demo() {
	local fabric=roce

	install_ibtl 6.12
	say "Building the samples against the installed headers"
	prepare 6.12 samples
	if [[ $* == *--infiniband* ]]; then
		fabric=infiniband
		say "Building the software HCAs"
		prepare 6.12 kunit
	fi

	say "Booting the guest ($(has_kvm && echo "with KVM" || echo "emulated, as there is no KVM"))"
	if [[ $* == *--shell* ]]; then
		boot_guest demo 0 tests/guest/demo $fabric --shell
	else
		boot_guest demo 600 tests/guest/demo $fabric </dev/null
	fi
	judge_guest >&2
}
