# shellcheck shell=bash
# Completes rowboat's commands, actions and options, from what its --help says.

# Prints what may follow the given words, which start with the program.
_rowboat_words() {
    if (($# == 1)); then
        "$1" --help | sed -nE 's/^  ([a-z]+) .*/\1/p'
        printf '%s\n' --help --version
        return
    fi
    local help actions
    help=$("$1" "$2" --help) || return
    actions=$(sed -nE "s/^(Usage:| +) rowboat $2 ([a-z-]+)( .*)?$/\2/p" <<<"$help")
    if (($# == 2)) && [[ -n $actions ]]; then
        echo "$actions"
    else
        sed -n '1,/^$/p; /^  --/p' <<<"$help" | grep -oE -- '--[a-z-]+' | sort -u
    fi
    echo --help
}

# Where nothing is offered, as for an option's value, bash completes the names of files.
_rowboat() {
    local words
    words=$(_rowboat_words "${COMP_WORDS[@]:0:COMP_CWORD}" 2>/dev/null)
    COMPREPLY=()
    if [[ $2 == -* || $words != -* ]]; then
        mapfile -t COMPREPLY < <(compgen -W "$words" -- "$2")
    fi
}

complete -o default -F _rowboat rowboat
