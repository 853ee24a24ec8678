#!/usr/bin/env bats
# The manual against the product. scripts/fresh-machine.sh runs the README's two scripts.

load common
load afl

@test "every command that the README shows does what it says" {
    make_cases
    ln -s "$OUT" build
    cp "$CASES/xz_dict.bad.xz" suspicious.xz
    cp "$CASES/png_dims.ok.png" good.png
    cp "$TARGETS/defects-afl" parser
    cc -O2 -o yaml_load "$ROOT/scripts/demo/yaml_load.c" -lyaml
    printf 'name: corner shop\nhours: [9, 17]\nopen: true\n' >shop.yaml
    clang -fsanitize=fuzzer -o fuzzer "$ROOT/docs/examples/fuzz_target.c"
    mkdir seeds corpus
    printf 'a\0' >seeds/seed
    count=0
    while read -r line; do
        AFL_BENCH_UNTIL_CRASH=1 run timeout 120 bash -c "$line" </dev/null
        case $line in
        *afl-fuzz*)
            assert_success
            [[ -n $(findings crashes) ]]
            ;;
        LD_PRELOAD=*corpus/)
            assert_failure 77
            ls crash-*
            ;;
        *crashes/id:*)
            # The fuzzer may reach any defect first, and the input's first byte says which it was.
            if [[ $(head -c 1 out/default/crashes/id:000000*) == f ]]; then
                assert_tripped time
            else
                assert_tripped bytes
            fi
            ;;
        LD_PRELOAD=*) assert_tripped bytes ;;
        *" run "*) assert_failure 71 ;;
        *" calibrate "*) assert_success ;;
        *" grow "*)
            assert_failure 1
            assert_output --partial "time grows as n^"
            ;;
        *) assert_failure 1 ;;
        esac
        count=$((count + 1))
    done < <(sed -nE 's/^    (\$ )?((build\/|[A-Z]+_PRELOAD=).*)/\2/p' "$ROOT/README.md")
    ((count >= 6))
}

@test "every setting, flag and function is in the manual" {
    for name in $(sed -n 's/^SETTING([a-z_]*, "\([A-Z_]*\)".*/\1/p' "$ROOT/preload/core/settings.def" | xargs); do
        grep -q "^| \`$name\` |" "$ROOT/docs/budget.md" || fail "$name is missing"
    done
    for command in $(fuzzbudget --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
        for flag in $(fuzzbudget "$command" --help | sed -nE 's/^  (-., |    )(--[a-z-]+).*/\2/p'); do
            [[ $flag == --usage ]] || grep -qE -- "$flag([^a-z-]|$)" "$ROOT"/docs/*.md || fail "$command $flag is missing"
            flags=$((flags + 1))
        done
    done
    ((flags > 100))
    for name in $(nm -D --defined-only "$LIB" | grep -o 'fuzzbudget_.*'); do
        grep -q "\`$name\`" "$ROOT/docs/api.md" || fail "$name is missing"
    done
}

@test "every link in the manual leads somewhere" {
    for page in "$ROOT"/{README.md,docs/*.md}; do
        while IFS='#' read -r file heading; do
            file=${page%/*}/${file:-${page##*/}}
            [[ -e $file ]] || fail "$page links to $file"
            [[ -z $heading ]] || sed -n 's/^#* //p' "$file" | tr 'A-Z ' 'a-z-' | tr -dc 'a-z\n-' | grep -qx "$heading" ||
                fail "$page links to $file#$heading"
        done < <(grep -oP '\]\(\K(?!https:)[^)]+' "$page")
    done
}
