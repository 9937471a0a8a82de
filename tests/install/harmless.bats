#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# No command removes or overwrites what it did not put there.

load ../root

setup_file() {
	checkout "/tmp/my tree"
}

# clone DIRECTORY: a checkout with work in it, and the products of a build.
clone() {
	checkout "$1"
	mkdir "$1/.git"
	echo precious | tee "$1"/{.git/HEAD,notes,include/ibtl/mine.h,kunit/Module.symvers}
}

@test "a clone where DKMS keeps the sources stays whole through make install and make uninstall" {
	dir=/usr/src/ibtl-$(version)
	clone "$dir"
	before=$(contents "$dir")
	dkms install "ibtl/$(version)" -k "$RELEASE"

	refuses "$dir has files that make did not put there" -C "/tmp/my tree" install KVER="$RELEASE"
	make -C "$dir" install KVER="$RELEASE"
	dkms status ibtl -k "$RELEASE" | grep ': installed'
	same "$(contents "$dir")" "$before"

	run -0 make -C "/tmp/my tree" uninstall
	[[ $output == *"leaving $dir"* ]]
	make -C "$dir" uninstall
	same "$(contents "$dir")" "$before"
	rm -r "$dir"
	nothing_is_left
}

@test "a clone where the headers go stays whole, whether make or DKMS is asked" {
	dir=/usr/src/ibtl
	clone $dir
	before=$(contents $dir)
	refuses "$dir is a checkout" -C $dir install KVER="$RELEASE"
	make -C $dir uninstall
	same "$(contents $dir)" "$before"

	dkms install $dir -k "$RELEASE"
	grep -w ibt_attach "$dir/$RELEASE/Module.symvers"
	dkms remove "ibtl/$(version)" --all
	same "$(contents $dir)" "$before"
	rm -r $dir "$dir-$(version)"
	nothing_is_left
}

@test "the tools go below any PREFIX and DESTDIR, and only they go again" {
	mkdir -p /tmp/place/my "/tmp/place/my tools/share/ibtl/ibtl_stat"
	touch /tmp/place/my/precious "/tmp/place/my tools/share/ibtl"/{notes,ibtl_stat/mine.py}
	before=$(find /tmp/place ! -type d | sort)

	for where in "PREFIX=/tmp/place/my tools" "DESTDIR=/tmp/place/my root" "PREFIX=/tmp/place/*'"; do
		make -C "/tmp/my tree" install-tools "$where"
		"$(find /tmp/place -type l)" --help
		make -C "/tmp/my tree" uninstall "$where"
		same "$(find /tmp/place ! -type d | sort)" "$before"
	done
}

@test "another's file with the name of a tool is neither replaced nor removed" {
	for file in bin/ibtlstat share/{man/man8/ibtlstat.8,ibtl/ibtl_stat/cli.py}; do
		prefix=$(mktemp -d)
		install -D /etc/passwd "$prefix/$file"
		before=$(contents "$prefix")
		for target in install install-tools; do
			refuses "$prefix/$file is in the way" -C "/tmp/my tree" $target PREFIX="$prefix" \
				KVER="$RELEASE"
		done
		make -C "/tmp/my tree" uninstall PREFIX="$prefix"
		same "$(contents "$prefix")" "$before"
	done
	nothing_is_left
}

@test "make install works from a path with a space, and leaves another KDIR whole" {
	cp -a "$(realpath "/lib/modules/$RELEASE/build")" /usr/src/other-headers
	sed -i '/^KBUILD_OUTPUT/s|=.*|=/usr/src/other-headers|' /usr/src/other-headers/Makefile
	before=$(contents /usr/src/other-headers)
	mkdir "/tmp/my temp"
	TMPDIR="/tmp/my temp" make -C "/tmp/my tree" install KDIR=/usr/src/other-headers
	installed_for "$RELEASE"
	grep other-headers "/var/lib/dkms/ibtl/$(version)/$RELEASE/x86_64/log/make.log"
	same "$(contents /usr/src/other-headers)" "$before"
}

@test "DESTDIR keeps make away from this host's modules" {
	refuses "cannot install below DESTDIR" -C "/tmp/my tree" install KVER="$RELEASE" DESTDIR=/tmp/root
	make -C "/tmp/my tree" uninstall DESTDIR=/tmp/root
	installed_for "$RELEASE"
	/usr/local/bin/ibtlstat --help
}

@test "what somebody added to the installed sources, headers and symbols stays" {
	sources=/usr/src/ibtl-$(version)
	added=(/usr/src/ibtl/{notes,include/mine.h,include/ibtl/mine.h,"$RELEASE"/notes})
	touch "${added[@]}"
	echo '/* mine */' >>"$sources/ibtl/main.c"
	refuses "$sources has files that make did not put there" -C "/tmp/my tree" install KVER="$RELEASE"

	make -C "/tmp/my tree" uninstall
	# Also when DKMS has forgotten it.
	make -C "/tmp/my tree" uninstall
	same "$(find /usr/src/ibtl -type f | sort)" "$(printf '%s\n' "${added[@]}" | sort)"
	grep mine "$sources/ibtl/main.c"
	rm -r /usr/src/ibtl "$sources"
	nothing_is_left
}

@test "the test bed takes no directory that has other files, or holds the checkout" {
	mkdir -p /tmp/home/{build,linux}
	touch /tmp/home/{build,linux}/precious
	before=$(contents /tmp/home)
	run -1 env IBTL_SANDBOX=1 IBTL_CACHE=/tmp/home /src/scripts/demo
	[[ $output == *"/tmp/home has files that the test bed did not make"* ]]
	same "$(contents /tmp/home)" "$before"
	run -1 env IBTL_SANDBOX=1 IBTL_CACHE="/tmp/my tree/cache" "/tmp/my tree/scripts/demo"
	[[ $output == *"must not be inside each other"* ]]
}
