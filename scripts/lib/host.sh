# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the commands need of the machine that they run on.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
CACHE=$(realpath -m "${IBTL_CACHE:-/var/cache/ibtl}")
declare -rx TOP CACHE
export LC_ALL=C.UTF-8 DEBIAN_FRONTEND=noninteractive

say() {
	printf '== %s\n' "$*" >&2
}

die() {
	printf '%s: %s\n' "${0##*/}" "$*" >&2
	exit 1
}

digest() {
	sha256sum | cut -c1-16
}

# quietly LOG COMMAND...: keep the command's output in LOG, and show its end on failure.
quietly() {
	local log=$CACHE/logs/$1.log
	shift

	"$@" >"$log" 2>&1 </dev/null && return
	tail -n 40 "$log" >&2
	die "that failed; the whole output is in $log"
}

# Start the command again as root, in a mount namespace that takes our mounts away when it ends.
enter_sandbox() {
	local sudo=()

	[[ $(uname -m) == x86_64 ]] || die "the test bed needs an x86-64 machine"
	if [[ -z ${IBTL_SANDBOX:-} ]]; then
		if ((EUID)); then
			say "Asking sudo for root, to install packages and to chroot below $CACHE"
			sudo=(sudo)
		fi
		exec "${sudo[@]}" env IBTL_SANDBOX=1 IBTL_CACHE="$CACHE" IBTL_SEED="${IBTL_SEED:-}" \
			unshare --mount --propagation private "$0" "$@"
	fi

	umask 022
	mkdir -p "$CACHE/logs"
	exec 9>"$CACHE/lock"
	flock --nonblock 9 || die "another run is using $CACHE"
}

install_host_packages() {
	local package missing=()

	for package in mmdebstrap debian-archive-keyring; do
		[[ $(dpkg-query -Wf '${db:Status-Status}' "$package" 2>/dev/null) == installed ]] ||
			missing+=("$package")
	done
	((${#missing[@]})) || return 0

	say "Installing on this machine, with what they depend on: ${missing[*]}"
	quietly apt-update apt-get update
	quietly apt-install apt-get install --yes --no-install-recommends "${missing[@]}"
}
