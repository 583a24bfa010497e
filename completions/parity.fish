# Completes parityctl and parityd. Commands and options come from --help, and jobs from the daemon.
function __parity_offers
    set -l words (commandline -opc)
    set -l program $words[1]
    set -l previous $words[-1]
    contains -- -- $words; and return
    argparse --ignore-unknown socket= -- $words[2..] 2>/dev/null; or return
    set -l command (string match -rv '^-' -- $argv)[1]
    string match -q '*parityd' -- $program; and set command
    test "$command" = help; and set command
    set -l help ($program $command --help 2>/dev/null)

    if string match -q -- '--*' $previous; and string match -rq -- "^  \Q$previous\E \S" $help
        # A value whose help is like "block or sequential" is one of those words.
        string replace -rf -- "^  \Q$previous\E \S+ +((?:[a-z]+, )*[a-z]+) or ([a-z]+)( \(.*)?\$" '$1, $2' $help | string split ', '
    else if string match -q -- '-*' (commandline -ct)
        string replace -rf -- '^  (--[a-z-]+) \S* +' '$1\t' $help; or printf '%s\n' --socket --json --help
    else if not set -q command[1]
        string replace -rf -- '^  ([a-z]+) +' '$1\t' $help
    else if string match -rq 'JOB|TEST' -- $help[1]
        timeout 2 $program --socket=$_flag_socket status 2>/dev/null | awk 'NR > 1 { print $1 "\tjob" }'
    end
end

for program in parityctl parityd
    complete -c $program -e
    complete -c $program -a '(__parity_offers)'
end
complete -c parityctl -n 'test (count (commandline -opc)) = 1' -f
