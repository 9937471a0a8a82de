# SPDX-License-Identifier: GPL-2.0-only
# Completion for ibtlstat.

_ibtlstat() {
	local commands=(ports hcas limits sources gids pkeys clients resources connections listeners groups
		controllers services find-gid find-pkey wait watch metrics)
	local current=${COMP_WORDS[COMP_CWORD]} options="--help --json --sysfs --version"
	local sysfs=/sys/class/ibtl command='' operands=0 i word choices

	for ((i = 1; i < COMP_CWORD; i++)); do
		case ${COMP_WORDS[i]} in
		--sysfs) sysfs=${COMP_WORDS[++i]} ;;
		--address | --min-* | --pkey | --port | --subnet | --timeout) i=$((i + 1)) ;;
		-*) ;;
		*) [[ $command ]] && operands=$((operands + 1)) || command=${COMP_WORDS[i]} ;;
		esac
	done

	COMPREPLY=()
	if ((i > COMP_CWORD)); then
		[[ ${COMP_WORDS[COMP_CWORD - 1]} != --sysfs ]] ||
			mapfile -t COMPREPLY < <(compgen -d -- "$current")
		return
	fi

	case $command in
	find-pkey) options+=" --full" ;;
	sources) options+=" --full --pkey --subnet" ;;
	wait) options+=" --active --address --any-address --full --min-ports --min-rate --pkey --port --timeout" ;;
	esac

	if [[ $current == -* ]]; then
		read -ra choices <<<"$options"
	elif [[ -z $command ]]; then
		choices=("${commands[@]}")
	elif [[ $command != find-* || $operands != 0 ]]; then
		mapfile -t choices < <(cat "$sysfs"/hca*/ibdev 2>/dev/null)
	fi

	# Not compgen -W, which would run a command substitution in a device's name.
	for word in "${choices[@]}"; do
		[[ $word != "$current"* ]] || COMPREPLY+=("$(printf %q "$word")")
	done
}

complete -F _ibtlstat ibtlstat
