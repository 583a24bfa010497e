# shellcheck shell=bash
# Completes parityctl and parityd. Commands and options come from --help, and jobs from the daemon.
# Where nothing is offered, bash falls back on file names.
_parity() {
    local program=${1/#\~/$HOME} current=$2 previous=$3 command='' socket=() offers='' help i
    for ((i = 1; i < COMP_CWORD; i++)); do
        case ${COMP_WORDS[i]} in
        --) return ;;
        --socket)
            [[ ${COMP_WORDS[++i]} == = ]] && ((i++))
            socket=(--socket "${COMP_WORDS[i]/#\~/$HOME}")
            ;;
        -*) ;;
        *) [[ $program == *parityd ]] || command=${command:-${COMP_WORDS[i]}} ;;
        esac
    done
    [[ $previous == = ]] && previous=${COMP_WORDS[COMP_CWORD - 2]}
    [[ $command == help ]] && command=
    help=$("$program" ${command:+"$command"} --help 2>/dev/null)

    if [[ $previous == --socket || $help == *$'\n  '"$previous "[!\ ]* && $previous == --* ]]; then
        # A value whose help is like "block or sequential" is one of those words.
        offers=$(sed -En "s/^  $previous [^ ]+ +(([a-z]+, )*[a-z]+) or ([a-z]+)( \(.*)?\$/\1 \3/p" <<<"$help" | tr -d ,)
    elif [[ $current == -* ]]; then
        offers="$(grep -Eo -e '^  --[a-z-]+' -e '--(socket|json)' <<<"$help" | tr -d ' ' | sort -u) --help"
    elif [[ -z $command ]]; then
        offers=$(sed -En 's/^  ([a-z]+) .*/\1/p' <<<"$help")
    elif [[ ${help%%$'\n'*} =~ JOB|TEST && $current != */* ]]; then
        offers=$(timeout 2 "$program" "${socket[@]}" status 2>/dev/null | awk 'NR > 1 { print $1 }')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$offers" -- "$current")
}
complete -o default -F _parity parityctl parityd
