# SPDX-License-Identifier: GPL-2.0-only
# shellcheck shell=bash source-path=SCRIPTDIR
# The parts that scripts/test knows, the steps that each is made of, and their order.

. "${BASH_SOURCE%/*}/tally.sh"
. "${BASH_SOURCE%/*}/steps.sh"

readonly STOCK=(5.10 6.1 6.12 newest)
# shellcheck disable=SC2034 # scripts/test uses them
readonly USUAL=(kunit lint infiniband roce torture harness lockdep ibtlstat abi coverage) \
	EXTENDED=(smp newest oldest install slow) \
	SLOW=(5.10 6.1 6.12 all-on-stock clang cross demo dkms-versions dma foreign-core harmless kernels
		large-pages models packages peers qemu-harness rpm rt smp-rest starve suite-builds fuzz bench)

kunit_suites() {
	sed -nE 's/^(IBTL_SUITE(_ON)?\(|MAD_SUITE(_ON)?\(|CARD_SUITE\(|CONN_SUITE\(|OPENSM_SUITE\(|RESPONDER_SUITE\(|PAIR_SUITE(_ON)?\("ibtl_(verbs_)", )([a-z_]*).*/\5\6/p' \
		"$TOP"/kunit/*/*.c | xargs
}

# bats_parts FOLDER...
bats_parts() {
	local folder

	for folder; do
		basename -s .bats "$TOP/tests/$folder"/*.bats | sed "s/^/$folder:/"
	done | xargs
}

# steps_of PART: their names, on one line. Fails if there is no such part.
steps_of() {
	case $1 in
	*" "*) false ;;
	kunit) echo kunit:{'',card_,conn_,mad_,sa_}\* ;;
	kunit:card_\* | kunit:conn_\* | kunit:mad_\* | kunit:sa_\*) echo "$1" ;;
	roce | infiniband) bats_parts "$1" | sed 's/[^ ]\+/&,quick/g' ;;
	torture) echo torture:suites torture:drivers ;;
	smp) echo smp/{kunit:verbs_datagrams,races,torture:suites} ;;
	smp-rest) echo smp/{kunit:{'',card_,conn_,mad_,sa_}\*,torture:drivers} ;;
	install) echo 6.1/install:{upgrade,basics} ;;
	harmless) echo 6.1/install:harmless ;;
	dkms-versions) echo newest/install:{upgrade,basics,harmless} 6.1/install:dkms2 ;;
	dma) echo smp/dma:{translated,passed}:{cards,models} 6.12/dma:{translated,passed,bounced}:check ;;
	dma:*:check) echo "6.12/$1" ;;
	dma:*:cards | dma:*:models) echo "smp/$1" ;;
	peers) echo linux-peers 6.12/{infiniband,roce}:srp ;;
	rt) echo rt/roce:{traffic,connections} ;;
	kernels) echo 6.1/install:kernels ;;
	all-on-stock) echo "${STOCK[@]/%//$1}" ;;
	suite-builds) echo {6.1,6.12,newest}/"$1" ;;
	cross) echo cross:{arm64,i386,powerpc} ;;
	smp/*:* | rt/*:* | 5.10/*:* | 6.1/*:* | 6.12/*:* | newest/*:*) steps_of "${1#*/}" >/dev/null && echo "$1" ;;
	kunit:*) [[ " $(kunit_suites) " == *" ${1#*:} "* ]] && echo "$1" ;;
	roce:* | infiniband:* | install:*) [[ -f $TOP/tests/${1/://}.bats ]] && echo "$1" ;;
	torture:suites | torture:drivers) echo "$1" ;;
	*) [[ " ${USUAL[*]} ${EXTENDED[*]} ${SLOW[*]} " == *" $1 "* ]] && echo "$1" ;;
	esac
}

# run_step [KERNEL/]NAME
run_step() {
	local kernel=uml name=${1#*/} file

	file=${name/://}
	[[ $name != install:* ]] || kernel=6.1
	[[ $1 != */* ]] || kernel=${1%/*}
	case $name in
	lint) run_host_bats tests/lint.bats ;;
	ibtlstat) run_host_bats tests/ibtlstat.bats ;;
	models) MODELS=${IBTL_MODELS:-all} run_kunit "$kernel" 'verbs_*' ;;
	kunit:*) run_kunit "$kernel" "${name#*:}" ;;
	roce:*,* | infiniband:*,*) run_guest_bats "$kernel" "${file%,*}" --filter-tags '!slow' ;;
	roce:* | infiniband:*) run_guest_bats "$kernel" "$file" ;;
	slow) run_tagged_bats uml slow ;;
	torture:suites) run_torture_suites "$kernel" "$IBTL_SEED" 14 ;;
	torture:drivers) run_torture_bats "$kernel" "$IBTL_SEED" 3 ;;
	races) run_tagged_bats smp smp ;;
	harness) run_harness uml 15 ;;
	qemu-harness)
		run_harness smp 60
		run_patch_code
		;;
	5.10 | 6.1 | 6.12 | newest) run_stock "$name" ;;
	all-on-stock) run_all_on_stock "$kernel" ;;
	suite-builds) run_suite_build "$kernel" ;;
	install:upgrade) run_upgrade "$kernel" ;;
	install:*)
		once unpack_release
		run_root_bats "$kernel" "tests/$file.bats"
		;;
	dma:*) with_dma "$(cut -d: -f2 <<<"$name")" run_step "$kernel/${name##*:}" ;;
	linux-peers) run_guest_bats 6.12 peers/linux ;;
	cards) run_kunit "$kernel" 'card_*' ;;
	check) run_guest_bats "$kernel" infiniband/cards ;;
	starve) run_guest_bats uml torture/starve ;;
	cross:arm64) run_cross arm64 aarch64-linux-gnu- ARM64 ;;
	cross:i386) run_cross i386 x86_64-linux-gnu- X86_32 ;;
	cross:powerpc) run_cross powerpc powerpc-linux-gnu- PPC32 CPU_BIG_ENDIAN ;;
	*) "run_${name/-/_}" ;;
	esac
}

# run_steps NAME...: side by side, but then one by one those that need the others' results, or two
# CPUs that really run at once.
run_steps() {
	local name shared=() alone=()

	for name; do
		case $name in
		coverage | smp/races | smp/torture:* | fuzz | bench) alone+=("$name") ;;
		*) shared+=("$name") ;;
		esac
	done
	side_by_side run_step "${shared[@]}"
	for name in "${alone[@]}"; do
		step "$name" run_step "$name"
	done
}
