# SPDX-License-Identifier: GPL-2.0-only
# What the tests in a scratch root share. They load nothing, and each builds on the one before.

# shellcheck source=tests/checks.bash
. /src/tests/checks.bash

# checkout DIRECTORY: a copy of the tree that can be written to.
checkout() {
	rsync -rlp --exclude=.git --exclude-from=/src/.gitignore /src/ "$1"
}

# installed_for RELEASE
installed_for() {
	local name

	dkms status ibtl -k "$1" | grep ': installed'
	for name in ibtl ibtl_{cm,dm,mad,sa,umad}; do
		[[ $(modinfo -k "$1" --filename "$name") == */updates/dkms/$name.ko* ]]
	done
	for name in ibt_{attach,open_rc_channel,get_ip_paths} ibmf_register ibdma_ioc_register; do
		grep -w "$name" "/usr/src/ibtl/$1/Module.symvers"
	done
	diff -r /src/include /usr/src/ibtl/include
}

version() {
	sed -n 's/^PACKAGE_VERSION=//p' /src/dkms.conf
}

# contents DIRECTORY: a checksum of its names and their bytes.
contents() {
	tar -C "$1" --sort=name --mtime=@0 -cf "$BATS_TEST_TMPDIR/contents.tar" . &&
		sha256sum <"$BATS_TEST_TMPDIR/contents.tar"
}

# refuses TEXT MAKE-ARGUMENT...: with one line of ours, which has that text.
refuses() {
	run -2 make -s "${@:2}"
	output=$(grep -v '^make: \*\*\* .*Error 1$' <<<"$output")
	[[ $output == *"$1"* && $output != *$'\n'* ]] || same "$output" "one line with: $1"
}

# add_consumers: two of the last release's samples, one with DKMS and one installed by hand.
add_consumers() {
	cp -r /cache/run/released/samples/{watch,nexus} /tmp
	dkms install /tmp/watch -k "$RELEASE"
	make -C "/lib/modules/$RELEASE/build" M=/tmp/nexus modules
	install -D -t "/lib/modules/$RELEASE/extra" /tmp/nexus/ibt_pseudo.ko
	depmod "$RELEASE"
}

# matches MODULE: it wants the version of __ibt_attach() that is installed.
matches() {
	local wanted

	wanted=$(modprobe --dump-modversions "$(modinfo -k "$RELEASE" --filename "$1")" |
		grep -w __ibt_attach) && grep "^$wanted" "/usr/src/ibtl/$RELEASE/Module.symvers"
}

has_symbol_versions() {
	grep -qx CONFIG_MODVERSIONS=y "/boot/config-$RELEASE"
}

# consumers_were_tended OUTPUT: of the upgrade that followed add_consumers.
consumers_were_tended() {
	[[ $1 == *"rebuilding its consumer ibt_watch/1 for kernel $RELEASE"* ]]
	dkms status ibt_watch -k "$RELEASE" | grep ': installed$'
	lacks "could not rebuild|ibt_watch.ko.* does not match" echo "$1"
	if has_symbol_versions; then
		matches ibt_watch
		[[ $1 == *"/lib/modules/$RELEASE/extra/ibt_pseudo.ko does not match this ibtl"* ]]
	fi
}

nothing_is_left() {
	is_silent find / -xdev -iname '*ibtl*' -not -path '/tmp/*'
	lacks ibtl cat /lib/modules/*/modules.{dep,symbols}
}
