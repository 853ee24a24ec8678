# bash completion for fuzzbudget. The commands and flags come from its --help.

_fuzzbudget() {
    local current=${COMP_WORDS[COMP_CWORD]} words="" i
    COMPREPLY=()
    for ((i = 2; i < COMP_CWORD; i++)); do
        [[ ${COMP_WORDS[i]} == -- ]] || continue
        ((i + 1 < COMP_CWORD)) || mapfile -t COMPREPLY < <(compgen -c -- "$current")
        return
    done
    if ((COMP_CWORD == 1)); then
        words="$("$1" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p') --help --version"
    elif [[ $current == -* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p')
    elif [[ $3 == --* ]]; then
        words=$("$1" "${COMP_WORDS[1]}" --help 2>/dev/null | sed -nE "s/^ +${3//[^a-z-]/}=([a-z|]+).*/\1/p" | tr '|' ' ')
    fi
    mapfile -t COMPREPLY < <(compgen -W "$words" -- "$current")
}

complete -o default -F _fuzzbudget fuzzbudget
