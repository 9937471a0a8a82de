#!/usr/bin/env bats
# SPDX-License-Identifier: GPL-2.0-only
# W=1 and sparse are part of the builds.

bats_require_minimum_version 1.5.0
linux=/cache/linux/source

c_files() {
	find bench check ibtl include kunit samples tests -name '*.[ch]' ! -name '*.mod.c' | sort
}

# scripts_of REGEX: the files whose first line matches.
scripts_of() {
	find .ci bench debian scripts tests -type f -exec awk "FNR == 1 && /$1/ { print FILENAME } { nextfile }" {} +
}

# checkpatch [OPTION...], with the files on standard input. It is slow, so a file that has passed is
# remembered by a checksum of itself and of all that decides the result.
checkpatch() {
	local passed sum file files=() sums=()

	passed=/cache/linux/checkpatch/$(echo "$*" | cat - /src/tests/{lint.bats,lib/typedefs.txt} | sha256sum)
	passed=${passed%% *}
	while read -r sum file; do
		[[ -e $passed/$sum-${file//\//_} ]] || files+=("$file") sums+=("$sum-${file//\//_}")
	done < <(xargs sha256sum)
	((${#files[@]})) || return 0

	# It would take our repository for the kernel's. No for_each macro can use each argument once.
	printf '%s\n' "${files[@]}" | GIT_DIR=/none xargs -P "$(nproc)" -n 12 \
		perl $linux/scripts/checkpatch.pl --root=$linux --strict --terse --no-summary --show-types \
		--typedefsfile=/src/tests/lib/typedefs.txt --ignore=MACRO_ARG_REUSE "$@" --file || return
	mkdir -p "$passed"
	env -C "$passed" touch "${sums[@]}"
}

@test "checkpatch --strict" {
	local illumos='include/ibtl/(mad|sa_record).h|(ibtl|kunit)/sa/|samples/query/'

	# The interface is made of typedefs; nothing else may have one.
	c_files | grep ^include/ | grep -vE "$illumos|/ddi_" | checkpatch --ignore=NEW_TYPEDEFS
	# illumos' atomics take volatile pointers, and CE_CONT continues a line.
	c_files | grep ^include/ibtl/ddi_ | checkpatch --ignore=NEW_TYPEDEFS,VOLATILE,LOGGING_CONTINUATION
	# These say why they stand apart from their functions.
	c_files | grep /exports.c | checkpatch --ignore=EXPORT_SYMBOL
	c_files | grep -vE "^include/|/exports.c|$illumos" | checkpatch
	# These use illumos' names for members, for which checkpatch writes a cache where it runs.
	named=$(c_files | grep -E "$illumos" | grep -v /exports.c | sed 's|^|/src/|')
	cd "$BATS_TEST_TMPDIR"
	grep /include/ <<<"$named" | checkpatch --ignore=NEW_TYPEDEFS,CAMELCASE
	grep -v /include/ <<<"$named" | checkpatch --ignore=CAMELCASE
}

@test "checkpatch --strict, on the tutorial's module" {
	tests/code-blocks c docs/tutorial.md >"$BATS_TEST_TMPDIR/ibt_read.c"
	cd "$BATS_TEST_TMPDIR"
	echo ibt_read.c | checkpatch
}

@test "kernel-doc" {
	c_files | xargs $linux/scripts/kernel-doc -none -Wall -Werror
}

@test "every export is documented, and the generated pages are what the code says" {
	names=$(c_files | grep ^ibtl/ | xargs sed -n 's/^EXPORT_SYMBOL_GPL(\(ib.*\));/\1/p')
	[[ $names == *ibt_attach* ]]
	for name in $names; do
		grep -q "^### $name$" docs/api/*.md || { echo "$name" && false; }
	done
	run -1 grep -vxFf <(grep -ohE '\w+' docs/api/*.md | sort -u) \
		<(awk '$1 == "constant" && $2 ~ /^IB/ { print $2 }' abi/c.txt)

	cp -r docs "$BATS_TEST_TMPDIR"
	rm -r "$BATS_TEST_TMPDIR"/docs/api{,.md}
	scripts/api-doc $linux/scripts/kernel-doc "$BATS_TEST_TMPDIR/docs"
	scripts/list-calls "$BATS_TEST_TMPDIR/docs/porting.md"
	diff -r docs "$BATS_TEST_TMPDIR/docs"
}

@test "shellcheck" {
	{
		scripts_of '^#!.*(sh|bats)$'
		find scripts tests -name '*.sh' -o -name '*.bash'
	} | sort -u | xargs shellcheck --external-sources
}

@test "flake8" {
	scripts_of '^#!.*python' | xargs flake8 scripts/ibtl_stat
}

@test "mypy" {
	scripts_of '^#!.*python' | xargs mypy --strict --python-version 3.9 --scripts-are-modules --cache-dir=/dev/null \
		scripts/ibtl_stat
}

@test "the man page has no mistake that groff sees" {
	run groff -man -ww -z docs/ibtlstat.8
	[[ $status == 0 && -z $output ]]
}

@test "each source file names its licence" {
	run grep -rL --exclude='*.md' --exclude='*.txt' --exclude-from=.gitignore \
		'SPDX-License-Identifier: GPL-2.0-only' Kbuild Makefile dkms.conf .ci bench check ibtl \
		include kunit rpm samples scripts tests
	echo "$output"
	[[ -z $output ]]
}
