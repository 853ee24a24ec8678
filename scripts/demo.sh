#!/usr/bin/env bash
# Installs what is missing, builds, and shows fuzzbudget on three real parsers.
set -euo pipefail
cd "$(dirname "$0")/.."

# "hello, parser", compressed, with a header that asks for a 1 GiB dictionary.
SUSPICIOUS_XZ=/Td6WFoAAATm1rRGAgAhASQAAABeH8f5AQANaGVsbG8sIHBhcnNlcgoAAABSbZxMhEuSYAABJg4IG+AEH7bzfQEAAAAABFla

say() {
    printf '\n## %s\n' "$*"
}

# Prints a command and runs it; the status that it should end with comes first.
show() {
    local status=0
    printf '$ %s\n' "$2"
    # The shell's own "Aborted" would only repeat the report.
    { bash -c "exec 3>&-; exec env $2" 2>&3; } 3>&2 2>/dev/null || status=$?
    if ((status != $1)); then
        echo "demo.sh: that ended with status $status, and $1 was expected" >&2
        exit 1
    fi
}

scripts/deps.sh demo
make -s -j"$(nproc)"
ulimit -c 0
unset "${!FUZZBUDGET_@}"
rm -rf build/demo
mkdir -p build/demo/seeds
base64 -d <<<$SUSPICIOUS_XZ >build/demo/suspicious.xz
printf 'P6 2 2 255\n0123456789ab' >build/demo/seeds/tiny.ppm
printf '\0\0\2\0\0\0\0\0\0\0\0\0\2\0\2\0\30\0abcdefghijkl' >build/demo/seeds/tiny.tga

say "The stock xz finds nothing wrong with this 72-byte file."
show 0 'xz -t build/demo/suspicious.xz'

say "With fuzzbudget, it is stopped as it asks for 1 GiB."
# shellcheck disable=SC2016
preload='PRELOAD=$PWD/build/libfuzzbudget.so'
show 134 "LD_$preload xz -t build/demo/suspicious.xz"

say "Now to find such a file: fuzz stb_image in persistent mode, until the budget trips."
show 0 'AFL_QUIET=1 afl-clang-fast -O2 -g -o build/demo/stb scripts/demo/stb_harness.c -lm'
echo '$ export AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1'
export AFL_NO_UI=1 AFL_NO_AFFINITY=1 AFL_SKIP_CPUFREQ=1 AFL_I_DONT_CARE_ABOUT_MISSING_CRASHES=1
show 0 "AFL_$preload AFL_BENCH_UNTIL_CRASH=1 \\
    afl-fuzz -i build/demo/seeds -o build/demo/out -s 1 -V 40 -- build/demo/stb >build/demo/afl.log"

crash=$(find build/demo/out/default/crashes -name 'id*sig:06*' | sort | head -n 1)
if [[ -z $crash ]]; then
    echo "demo.sh: afl-fuzz found nothing; see build/demo/afl.log" >&2
    exit 1
fi
say "AFL++ saved a crash of $(wc -c <"$crash") bytes. Replay it in the shell."
show 134 "LD_$preload build/demo/stb <$crash"

say "Quadratic time needs long inputs. Grow them from three ordinary lines of YAML, for libyaml."
printf 'name: corner shop\nhours: [9, 17]\nopen: true\n' >build/demo/shop.yaml
show 0 'cc -O2 -o build/demo/yaml_load scripts/demo/yaml_load.c -lyaml'
show 1 'build/fuzzbudget grow --first -o build/demo/grown build/demo/shop.yaml -- build/demo/yaml_load @@'
