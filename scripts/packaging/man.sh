#!/usr/bin/env bash
# man.sh PAGE.scd FUZZBUDGET: prints a man page. The lines @COMMANDS@ and @HEADER@ are filled from
# --help and from the header, so that the page can't fall behind them.
set -euo pipefail
fuzzbudget=$2
command -v scdoc >/dev/null || { echo "man pages need scdoc; scripts/deps.sh install gets it" >&2 && exit 1; }

literal() {
    echo '```'
    sed 's/\\/\\\\/g' | cat -s
    printf '```\n\n'
}

help_of() {
    ARGP_HELP_FMT=rmargin=72,opt-doc-col=26 LC_ALL=C "$fuzzbudget" "$1" --help |
        sed '/^  -?, --help/,/^for any corresponding\|short options\.$/d'
}

commands() {
    local name
    for name in $("$fuzzbudget" --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
        printf '## %s\n\n' "$name"
        help_of "$name" | sed '/^ The budget (/,/^Example:/{/^Example:/!d}' | literal
    done
    printf '# COMMON OPTIONS\n\n'
    help_of run | sed -n '/^ The budget (/,/^Example:/{/^Example:/!p}' | literal
}

while IFS= read -r line; do
    case $line in
    @COMMANDS@) commands ;;
    @HEADER@) sed '1,/^#endif/d; /^#ifdef __cplusplus/,$d' include/fuzzbudget.h | literal ;;
    *) printf '%s\n' "$line" ;;
    esac
done <"$1" | scdoc
