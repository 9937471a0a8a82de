# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash
# What the commands need of the machine that they run on.

TOP=$(realpath "$(dirname "${BASH_SOURCE[0]}")/../..")
readonly DEFAULT_CACHE=/var/cache/ibtl
CACHE=$(realpath -m -- "${IBTL_CACHE:-$DEFAULT_CACHE}")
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

# The test bed deletes freely below the cache, so that must be a directory of its own.
claim_cache() {
	local tag=$CACHE/CACHEDIR.TAG
	local text=$'Signature: 8a477f597d28d172789f06886806bc55\n# The cache of the test bed of ibtl.'

	[[ $CACHE/ != "$TOP"/* && $TOP/ != "$CACHE"/* ]] ||
		die "IBTL_CACHE and the checkout must not be inside each other"
	mkdir -p "$CACHE"
	[[ $CACHE == "$DEFAULT_CACHE" || -z $(ls -A "$CACHE") || $(cat "$tag" 2>&1) == "$text" ]] ||
		die "$CACHE has files that the test bed did not make; set IBTL_CACHE to a new directory"
	echo "$text" >"$tag"

	exec 9>"$CACHE/lock"
	flock --nonblock 9 || die "another run is using $CACHE"
	rm -rf "$CACHE/run"
	mkdir -p "$CACHE"/{logs,results,run}
}

# once COMMAND...: the first step of a run to ask runs it. The others wait, and share its outcome.
once() {
	local stamp=$CACHE/run/${*//\//_}

	(
		flock 8
		[[ ! -e $stamp.done ]] || exit 0
		[[ ! -e $stamp.begun ]] || die "'$*' has failed; an earlier step says why"
		touch "$stamp.begun"
		"$@"
		touch "$stamp.done"
	) 8>"$stamp.lock"
}

# Each commit tries other random cases, and a failure can be repeated.
seed_of_commit() {
	local commit

	commit=$(git -C "$TOP" rev-parse HEAD 2>/dev/null) || commit=0000001
	echo $((16#${commit:0:7}))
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
		IBTL_SEED=${IBTL_SEED:-$(seed_of_commit)}
		[[ $IBTL_SEED =~ ^[0-9]{1,9}$ ]] || die "IBTL_SEED must be a number of up to 9 digits"
		exec "${sudo[@]}" env IBTL_SANDBOX=1 IBTL_CACHE="$CACHE" IBTL_SEED=$((10#$IBTL_SEED)) \
			unshare --mount --propagation private "$0" "$@"
	fi

	umask 022
	claim_cache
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
