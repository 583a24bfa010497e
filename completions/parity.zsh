#compdef parityctl parityd
# Commands and options come from --help, and jobs from the daemon.
local program=${~words[1]} previous=${words[CURRENT-1]} command help i
local -a socket offers

for ((i = 2; i < CURRENT; i++)); do
    case ${words[i]} in
    --)
        shift $i words
        ((CURRENT -= i))
        _normal
        return
        ;;
    --socket) ((i++)); socket=(--socket ${(Q)words[i]/#\~/$HOME}) ;;
    --socket=*) socket=(${(Q)words[i]}) ;;
    -*) ;;
    *) [[ $service == parityd ]] || command=${command:-${words[i]}} ;;
    esac
done
compset -P '--[a-z-]##=' && previous=${IPREFIX%=}
[[ $command == help ]] && command=
help=$($program $command --help 2>/dev/null)

if [[ $previous == --socket || ($previous == --* && $help == *$'\n  '"$previous "[^\ ]*) ]]; then
    # A value whose help is like "block or sequential" is one of those words.
    offers=($(sed -En "s/^  $previous [^ ]+ +(([a-z]+, )*[a-z]+) or ([a-z]+)( \(.*)?\$/\1 \3/p" <<<$help | tr -d ,))
    compadd -a offers || _files
elif [[ $PREFIX == -* ]]; then
    offers=(${(f)"$(sed -En 's/^  (--[a-z-]+) [^ ]* +/\1:/p' <<<$help)"})
    (($#offers)) || offers=(--socket --json --help)
    _describe option offers
elif [[ -z $command ]]; then
    offers=(${(f)"$(sed -En 's/^  ([a-z]+) +/\1:/p' <<<$help)"})
    _describe command offers
else
    if [[ ${help%%$'\n'*} == *(JOB|TEST)* ]]; then
        offers=($(timeout 2 $program $socket status 2>/dev/null | awk 'NR > 1 { print $1 }'))
        _describe job offers && return
    fi
    _files
fi
