#!/usr/bin/env bash
# fuzz-self.sh [DURATION]: fuzzes fuzzbudget's own readers with fuzzbudget, under ASan and UBSan.
set -euo pipefail
cd "$(dirname "$0")/.."

scripts/deps.sh build afl
make -s -j"$(nproc)" all build/targets/defects-afl
AFL_QUIET=1 make -s -j"$(nproc)" BUILD=build/self CC=afl-clang-fast \
    CFLAGS="-O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all" build/self/own-readers
PATH=$PWD/build:$PATH
cd build/self
rm -rf seeds made out
mkdir seeds
scratch=$(mktemp -d -p /dev/shm)
trap 'rm -rf "$scratch"' EXIT

# The seeds are the files of a short real campaign. Their first byte picks the reader.
printf 'a\0' >seed
fuzzbudget fuzz -i seed -o made --duration 2s -- ../targets/defects-afl @@ >/dev/null || (($? == 1))
fuzzbudget triage --shard 1/1 made >/dev/null || (($? == 1))
reader=0
for file in made/campaign/default/{cmdline,plot_data,fuzzer_stats} \
    made/{campaign.json,shards/1-of-1.json,summary.json,failures.json,coverage.csv,inputs.csv}; do
    (echo -n $reader && tr -s ' ' <"$file") >seeds/$reader
    reader=$((reader + 1))
done
printf '91.5 GiB' >seeds/size
printf '9P1DT2H3.5S' >seeds/period
printf '9blind-0-from-5/crashes/id:1,time:3,orig:x' >seeds/name
printf ':export FUZZBUDGET_BYTES="1M" # note\r\nFUZZBUDGET_TIME = 2s\n' >seeds/budget
printf '<time f+0x1-0x2@3/1of2 (f.c+1-2) < A::b<int>(c) [inputs: 0123456789ab] # note\r\nhang\n' >seeds/known
printf '%s\n' '=fuzzbudget pattern 1' 'resource time extension ".a"' '"a\x00" u16le(2n+1) ("b" i) * n' >seeds/pattern
printf '>a="\\x01b"\n"c1,c2,c3,c4,c5,c6,c7,c8,c9,c10,c11,c12,"\n' >seeds/dictionary
printf ';\1\340\3\4\0\2\5\0\1\5\20\2\3\100\2' >seeds/record

TMPDIR=$scratch fuzzbudget fuzz -i seeds -o out --duration "${1:-5m}" --no-hints --no-grow \
    --bytes 64M --time 2s -- ./own-readers
