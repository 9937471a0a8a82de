# SPDX-License-Identifier: GPL-2.0-only
# What the tests in a scratch root share. They load nothing, and each builds on the one before.

bats_require_minimum_version 1.5.0

# checkout DIRECTORY: a copy of the tree that can be written to.
checkout() {
	rsync -rlp --exclude=.git --exclude-from=/src/.gitignore /src/ "$1"
}

# installed_for RELEASE
installed_for() {
	local name

	dkms status ibtl -k "$1" | grep ': installed'
	for name in ibtl ibtl_{mad,dm,umad}; do
		[[ $(modinfo -k "$1" --filename "$name") == */updates/dkms/$name.ko* ]]
	done
	for name in ibt_attach ibmf_register ibdma_ioc_register; do
		grep -w "$name" "/usr/src/ibtl/$1/Module.symvers"
	done
	diff -r /src/include /usr/src/ibtl/include
}

nothing_is_left() {
	run find / -xdev -iname '*ibtl*' -not -path '/tmp/*'
	[[ -z $output ]]
	run ! grep -rl ibtl /lib/modules/*/modules.{dep,symbols}
}
