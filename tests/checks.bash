# SPDX-License-Identifier: GPL-2.0-only
# Checks for all the bats files. None of them passes because a command failed and said nothing.

bats_require_minimum_version 1.5.0

# same TEXT TEXT, of which the second is not empty: is_silent is for that.
same() {
	[[ $2 && $1 == "$2" ]] || { printf 'got:\n%s\nwanted:\n%s\n' "$1" "$2" && false; }
}

# is_silent COMMAND...: it succeeds, and prints nothing.
is_silent() {
	local text

	text=$("$@" 2>&1) || { echo "$* failed: $text" && return 1; }
	[[ -z $text ]] || { echo "$* printed: $text" && false; }
}

# lacks REGEX COMMAND...: it succeeds, and prints no such line.
lacks() {
	local text

	text=$("${@:2}") || return
	! grep -E -- "$1" <<<"$text"
}
