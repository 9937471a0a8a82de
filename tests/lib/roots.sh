# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# Debian roots below the cache. QEMU, compilers, DKMS and kernel packages live there, so none of
# them reaches the user's machine.

readonly GUEST_PACKAGES=(bats busybox-static cpio gcc ibverbs-providers ibverbs-utils iproute2 jq
	kmod libc6-dev make python3 rdmacm-utils rsync udev)
readonly INFINIBAND_PACKAGES=(e2fsprogs infiniband-diags libibumad-dev libibverbs-dev opensm
	srptools)

# archive_uri LABEL: where this machine's apt gets that Debian archive.
archive_uri() {
	# shellcheck disable=SC2016 # apt expands it
	apt-get indextargets --format '$(REPO_URI)' "Label: $1" | sed -n 1p | grep .
}

# root_sources SUITE
root_sources() {
	local main security

	main=$(archive_uri Debian) || die "apt knows no Debian mirror; run apt-get update"
	echo "deb $main $1 main"
	if [[ $1 == trixie ]]; then
		echo "deb $main $1-backports main"
	elif security=$(archive_uri Debian-Security); then
		echo "deb $security $1-security main"
	fi
	# For bats alone, since the tests need more than Debian 11's has.
	[[ $1 != bullseye ]] || echo "deb $main bookworm main"
}

# make_root NAME
make_root() {
	once bootstrap "$1"
}

bootstrap() {
	local root=$CACHE/roots/$1 suite=bookworm packages=("${GUEST_PACKAGES[@]}") key sources
	local architectures=amd64 options=()

	case $1 in
	5.10)
		suite=bullseye options=(--aptopt='APT::Default-Release "/^bullseye/"')
		packages=("${packages[@]/%bats/bats/bookworm}" ccache dkms linux-{image,headers}-amd64)
		;;
	rt) packages+=(ccache dkms linux-{image,headers}-6.12-rt-amd64) ;;
	clang)
		suite=trixie
		packages=(bats bc bison clang dkms flex gcc libelf-dev lld llvm make perl rsync)
		;;
	6.1) packages+=(ccache dkms linux-{image,headers}-amd64) ;;
	6.12) packages+=(ccache dkms linux-{image,headers}-6.12-amd64 "${INFINIBAND_PACKAGES[@]}") ;;
	newest)
		suite=trixie
		packages+=(ccache dkms linux-{image,headers}-amd64/trixie-backports)
		;;
	debug)
		packages+=(bc bison flake8 flex groff-base libelf-dev libssl-dev linux-source-6.12 lz4 mypy
			perl prometheus shellcheck sparse tshark xz-utils "${INFINIBAND_PACKAGES[@]}")
		;;
	cross)
		packages=(bc bison flex gcc gcc-{aarch64,powerpc}-linux-gnu libc6-dev libelf-dev make perl
			sparse)
		;;
	arm64)
		# Only the guest runs what is for arm64.
		suite=trixie architectures+=,arm64
		packages=({busybox-static,iproute2,linux-image-arm64-16k}:arm64 cpio
			gcc-aarch64-linux-gnu kmod make qemu-system-arm rsync xz-utils)
		;;
	qemu)
		# Debian 12's may run code that another CPU has since patched, and crash the guest.
		suite=trixie packages=(qemu-system-x86)
		;;
	esac
	key=$({ echo "$suite ${packages[*]}" && cat "$TOP/tests/lib/dpkg.cfg"; } | digest)
	[[ $(cat "$root.key" 2>/dev/null) != "$key" ]] || return 0

	say "Making a Debian $suite root in $root (about a minute), with: ${packages[*]}"
	sources=$(root_sources "$suite") || exit
	rm -rf --one-file-system "$root" "$root.key" "$CACHE/layers/$1"
	mkdir -p "$CACHE/roots"
	INITRD=No quietly "root-$1" mmdebstrap --mode=root --variant=apt --include="${packages[*]}" \
		--architectures=$architectures "${options[@]}" \
		--aptopt="$(apt-config dump Acquire::{http,https,Check-Valid-Until,Check-Date})" \
		--aptopt='APT::Solver::Strict-Pinning "false"' \
		--dpkgopt="$TOP/tests/lib/dpkg.cfg" "$suite" "$root" "$sources"
	echo "$key" >"$root.key"
}

# in_root ROOT COMMAND...: run it there, with the checkout at /src and the cache at /cache.
# DKMS compiles the same files for many tests, so its roots have ccache.
in_root() {
	# shellcheck disable=SC2016 # the inner shell expands them
	unshare --mount sh -ec '
		top=$1 cache=$2 root=$3
		shift 3
		mkdir -p "$root/src" "$root/cache"
		mount --bind -o ro "$top" "$root/src"
		mount --rbind "$cache" "$root/cache"
		mount --rbind /dev "$root/dev"
		mount -t proc proc "$root/proc"
		exec chroot "$root" env -i -C /src PATH=/usr/lib/ccache:/usr/sbin:/usr/bin:/sbin:/bin \
			CCACHE_DIR=/cache/ccache HOME=/root LC_ALL=C.UTF-8 "$@"' sh "$TOP" "$CACHE" "$@"
}

# layer_of ROOT NAME: where mount_layer puts it.
layer_of() {
	echo "$CACHE/layers/$1/$2/root"
}

# mount_layer ROOT NAME [KEY]: set ROOT to a writable view of that root, which stays clean.
# What an earlier run wrote is kept only if it sealed the layer with the same KEY.
mount_layer() {
	local dir=$CACHE/layers/$1/$2

	make_root "$1"
	ROOT=$(layer_of "$1" "$2")
	! mountpoint -q "$ROOT" || umount "$ROOT"
	layer_is_sealed "${3:-none}" || rm -rf --one-file-system "$dir"
	mkdir -p "$dir"/{root,upper,work}
	# Relative, since a comma or a colon in the cache's path would be taken for a separator.
	env -C "$dir" mount -t overlay -o "lowerdir=../../../roots/$1,upperdir=upper,workdir=work" \
		overlay "$ROOT" || die "$CACHE cannot hold an overlay; set IBTL_CACHE to a local disk"
	mkdir -p "$ROOT"/{build,out}
}

seal_layer() {
	echo "$1" >"$ROOT.key"
}

layer_is_sealed() {
	[[ $(cat "$ROOT.key" 2>/dev/null) == "$1" ]]
}
