#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# W=1 and sparse are part of the builds.

linux=/cache/linux/source

c_files() {
	find bench ibtl include kunit samples -name '*.[ch]' ! -name '*.mod.c' | sort
}

# scripts_of REGEX: the files whose first line matches.
scripts_of() {
	find .ci bench scripts -type f -exec awk "FNR == 1 && /$1/ { print FILENAME } { nextfile }" {} +
}

# checkpatch [OPTION...], with the files on standard input
checkpatch() {
	# It would take our repository for the kernel's. No for_each macro can use each argument once.
	GIT_DIR=/none xargs -P "$(nproc)" -n 12 perl $linux/scripts/checkpatch.pl --root=$linux \
		--strict --terse --no-summary --show-types --typedefsfile=/src/scripts/lib/typedefs.txt \
		--ignore=MACRO_ARG_REUSE "$@" --file
}

@test "checkpatch --strict" {
	# The interface is made of typedefs; nothing else may have one.
	c_files | grep ^include/ | grep -v /mad.h | checkpatch --ignore=NEW_TYPEDEFS
	# Its members have illumos' names, for which checkpatch writes a cache where it runs.
	(cd "$BATS_TEST_TMPDIR" && checkpatch --ignore=NEW_TYPEDEFS,CAMELCASE <<</src/include/ibtl/mad.h)
	c_files | grep -v ^include/ | checkpatch
}

@test "kernel-doc" {
	c_files | xargs $linux/scripts/kernel-doc -none -Wall -Werror
}

@test "every export is documented, and docs/api.md is what the headers say" {
	for name in $(c_files | grep ^ibtl/ | xargs sed -n 's/^EXPORT_SYMBOL_GPL(\(ib.*\));/\1/p'); do
		grep -q "^### $name$" docs/api.md || { echo "$name" && false; }
	done
	scripts/api-doc $linux/scripts/kernel-doc | diff docs/api.md -
}

@test "shellcheck" {
	{
		scripts_of '^#!.*(sh|bats)$'
		find scripts -name '*.sh' -o -name '*.bash'
	} | sort -u | xargs shellcheck --external-sources
}

@test "flake8" {
	scripts_of '^#!.*python' | xargs flake8 scripts/ibtl_stat
}

@test "mypy" {
	scripts_of '^#!.*python' | xargs mypy --strict --scripts-are-modules --cache-dir=/dev/null \
		scripts/ibtl_stat
}

@test "the man page has no mistake that groff sees" {
	run groff -man -ww -z docs/ibtlstat.8
	[[ $status == 0 && -z $output ]]
}

@test "each source file names its licence" {
	run grep -rL --exclude='*.md' --exclude='*.txt' --exclude-from=.gitignore \
		'SPDX-License-Identifier: GPL-2.0-only' Kbuild Makefile dkms.conf .ci bench ibtl include \
		kunit samples scripts
	echo "$output"
	[[ -z $output ]]
}
