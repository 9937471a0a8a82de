#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only

load ../root

setup_file() {
	checkout /tmp/tree
}

@test "missing headers give one line that names the package" {
	for target in modules install; do
		run -2 make --no-print-directory -C /tmp/tree $target KVER=9.9.9-amd64
		((${#lines[@]} == 1))
		[[ $output == *"install linux-headers-9.9.9-amd64"* ]]
	done
}

@test "a path that the kernel cannot build in gives one line, and nothing near it is cleaned" {
	mkdir /tmp/my
	touch /tmp/my/precious.o
	for name in "my tree" my:tree my,tree 'my;tree' "my'tree"; do
		checkout "/tmp/$name"
		for target in modules clean; do
			refuses "special character in a path: /tmp/$name" -C "/tmp/$name" $target KVER="$RELEASE"
		done
	done
	ln -s "/lib/modules/$RELEASE/build" "/tmp/my headers"
	for target in modules clean install; do
		refuses "in a path: /tmp/my headers" -C /tmp/tree $target KDIR="/tmp/my headers"
	done
	[[ -e /tmp/my/precious.o ]]
}

@test "a copy of a build directory that names the original gives one line, and stays whole" {
	mkdir /tmp/copied
	for line in KBUILD_OUTPUT=/usr/src "export KBUILD_OUTPUT = /usr/src"; do
		echo "$line" >/tmp/copied/Makefile
		before=$(contents /tmp/copied)
		for target in modules clean install; do
			refuses "/tmp/copied was copied or moved from /usr/src" -C /tmp/tree $target KDIR=/tmp/copied
		done
		same "$(contents /tmp/copied)" "$before"
	done
}

@test "a kernel without InfiniBand gives one line that says what to install" {
	run -2 make -s -C /tmp/tree KVER="$RELEASE" CONFIG_INFINIBAND=
	[[ $(grep -v '^make' <<<"$output") =~ ^[^$'\n']*"no InfiniBand support: install"[^$'\n']*$ ]]
	make -s -C /tmp/tree KVER="$RELEASE" clean
}

@test "a wrong IB_CORE_DIR is refused" {
	run -2 make -s -C /tmp/tree KVER="$RELEASE" IB_CORE_DIR=/tmp
	[[ $output == *"IB_CORE_DIR=/tmp lacks"* ]]
}

@test "make install needs root" {
	run -2 setpriv --reuid=65534 make -s -C /tmp/tree install KVER="$RELEASE"
	[[ $output == *"this needs root"* ]]
}

@test "dkms install from a checkout leaves the module, its symbols and the headers" {
	dkms install /tmp/tree -k "$RELEASE"
	installed_for "$RELEASE"
}

@test "a kernel that has ibtl and no headers is named, and nothing changes" {
	record=/var/lib/dkms/ibtl
	cp -a "$record/$(version)"/{"$RELEASE",5.0.0-old}
	ln -s "$(version)/5.0.0-old/x86_64" $record/kernel-5.0.0-old-x86_64
	refuses "kernel 5.0.0-old has ibtl but no headers: install linux-headers-5.0.0-old" \
		-C /tmp/tree install KVER="$RELEASE"
	rm -r $record/kernel-5.0.0-old-x86_64 "$record/$(version)/5.0.0-old"
	installed_for "$RELEASE"
}

@test "no kernel borrows the modules, and one that borrowed the last release's is not forgotten" {
	grep -x NO_WEAK_MODULES=yes "/usr/src/ibtl-$(version)/dkms.conf"
	mkdir -p /lib/modules/5.0.0-weak/weak-updates
	ln -s "/lib/modules/$RELEASE/updates/dkms/ibtl.ko" /lib/modules/5.0.0-weak/weak-updates
	cp -r /tmp/tree /tmp/broken
	sed -i 's/^PACKAGE_VERSION=.*/PACKAGE_VERSION=9.9.9/' /tmp/broken/dkms.conf
	echo 'this is no makefile' >>/tmp/broken/Kbuild
	run -2 make -C /tmp/broken install KVER="$RELEASE"
	rm -r /lib/modules/5.0.0-weak
	[[ $output == *"kernel 5.0.0-weak has no headers, so it will be left without ibtl"* ]]
	installed_for "$RELEASE"
}

@test "the headers compile alone, and before and after ib_core's" {
	mkdir /tmp/headers
	cd /tmp/headers
	for header in /usr/src/ibtl/include/ibtl/*.h; do
		echo "#include <ibtl/${header##*/}>" >"alone_$(basename "$header" .h).c"
	done
	printf '#include <%s.h>\n' ibtl/ibtl rdma/{ib_verbs,ib_mad,ib_smi,ib_sa,ib_cm,rdma_cm} >before.c
	tac before.c >after.c
	echo 'typedef unsigned int uint_t;' >>after.c
	objects=(*.c)
	printf 'ccflags-y += -Werror -I/usr/src/ibtl/include\nobj-m += all.o\nall-y := %s\n' \
		"${objects[*]/%.c/.o}" >Kbuild
	make -s -j"$(nproc)" -C "/lib/modules/$RELEASE/build" M="$PWD" all.o
}

@test "the sample installs as a DKMS package of its own, from the installed files alone" {
	cp -r /src/samples/watch /tmp/watch
	(($(wc -l </tmp/watch/ibt_watch.c) < 100))
	dkms install /tmp/watch -k "$RELEASE"
	[[ $(modinfo -k "$RELEASE" -F depends ibt_watch) == ibtl ]]
	dkms remove ibt_watch/1 --all
}

@test "ibtlstat is installed with its man page and completion, and runs from anywhere" {
	make -C /tmp/tree install-tools
	cd /
	run -3 /usr/local/bin/ibtlstat --sysfs /nowhere
	[[ $output == "ibtlstat: ibtl is not loaded: there is no /nowhere" ]]
	ls /usr/local/share/{man/man8/ibtlstat.8,bash-completion/completions/ibtlstat}
}

@test "make uninstall leaves nothing, and may be repeated" {
	make -C /tmp/tree uninstall
	nothing_is_left
	make -C /tmp/tree uninstall
}

@test "it also removes all that the last release installed" {
	make -C /cache/run/released install KVER="$RELEASE"
	make -C /tmp/tree uninstall
	nothing_is_left
}
