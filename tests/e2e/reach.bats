#!/usr/bin/env bats
# What grow and probe reach though no seed spells it out: the target's words, streams and odd records.

load common

GROWING=$TARGETS/growing
CONTAINERS=(/usr/bin/python3 "$ROOT/tests/cases/make_containers.py")
CONTAINED=(/usr/bin/python3 "$ROOT/tests/targets/contained.py")

# finds REGEX ARGUMENTS...: it matches the first defect's pattern, or else that pattern's input
finds() {
    rm -rf out
    run -1 fuzzbudget grow --first --duration 3m -o out --json out.json seed "${@:2}"
    assert_regex "$(jq -r '.defects[0].growth.pattern' out.json) $(fuzzbudget grow --expand 2 out/*.pattern | tr -cd '[:print:]')" "$1"
}

@test "a word that the target only compares with the input is tried in its place" {
    printf 'name=tea\nsize=3\n' >seed
    KEYWORD=Zq7kettle finds Zq7kettle= -- "$GROWING" operand
}

@test "inputs that reach new code lead on to further marks, by sites and by either kind of coverage" {
    printf 'plain words' >seed
    finds '\$\{!~' -- "$GROWING" steps
    finds '\$\{!~' -- "$GROWING-afl" steps
    KIND=steps finds '\$\{!~' -- "$TARGETS/libfuzzer-growing"
}

@test "a script's strings and regular expressions supply words" {
    printf 'plain words' >seed
    echo 'import sys, helper; helper.parse(open(sys.argv[1], errors="replace").read())' >main.py
    cat >helper.py <<'END'
def parse(text):
    for at in range(text.count("@kettle(")):
        bytes(1000 + 50 * at)
END
    finds '@kettle\(' -- /usr/bin/python3 main.py @@
    cat >main.js <<'END'
const text = require('fs').readFileSync(process.argv[2], 'latin1');
const found = /^brew\[\d{3}\](x+)/.exec(text);
for (let at = 0; found && at < found[1].length; at++) Buffer.allocUnsafeSlow(1000 + 50 * at);
END
    finds 'brew\[[0-9]{3}\]x?" "x" × n' -- node main.js @@
}

@test "a stream is pumped inside a zip, a PNG, a PDF and a frame, and its pattern rebuilds the file" {
    for kind in zip png pdf framed; do
        printf 'tea, pot, cup; and a saucer, too' | "${CONTAINERS[@]}" $kind >seed
        finds '^in (zlib|deflate): .*,.* × n' -- "${CONTAINED[@]}" $kind @@
        rm seed
        sed -i '/^in /s/: .*/: ("," i) × n/' out/*.pattern
        for count in 1 40 30000; do
            fuzzbudget grow --expand $count out/*.pattern >input
            assert_equal "$("${CONTAINERS[@]}" open $kind input)" "$(seq -s '' -f ,%.0f 0 $((count - 1)))"
        done
    done
}

@test "a linear parser of well-compressed data passes" {
    printf 'fuzzbudget pattern 1\nin gzip: "a" × n\n' >a.pattern
    run -0 fuzzbudget grow --check a.pattern -- gzip -dc
}

@test "a stream that can't be put back is left alone, and that is said" {
    printf 'tea, pot, cup' | "${CONTAINERS[@]}" png >seed
    run -0 fuzzbudget grow --duration 1s seed -- cmp -s "$PWD/seed"
    assert_output --partial "seed has 2 compressed streams that the target refused"
    run -0 fuzzbudget probe --executions 600 seed -- cmp -s "$PWD/seed"
    assert_line --regexp "^  the zlib stream at byte 50 holds 13 bytes, but the parser refused it"
}

@test "probe pushes a field inside a stream, and mends the file around it" {
    printf 'rows=12; and some tea' | "${CONTAINERS[@]}" pdf >seed
    run -1 fuzzbudget probe --executions 700 -o found --json out.json seed -- "${CONTAINED[@]}" pdf @@
    assert_line --regexp '^  bytes 5-6, decimal = 12: about 1000 bytes per unit'
    assert_equal "$(jq '.files[0].fields[0].stream' out.json)" 111
    assert_regex "$("${CONTAINERS[@]}" open pdf found/*)" '^rows=[0-9]{6,}; and some tea$'
}

@test "probe reaches the one odd record among a thousand that are all checked" {
    /usr/bin/python3 -c 'import random, sys
random.seed(1)
for at in range(1000):
    body = bytes([7, 0, 0, 0]) if at == 613 else random.randbytes(random.randrange(4, 16))
    head = bytes([9 if at == 613 else random.randrange(1, 4), len(body) + 1])
    sys.stdout.buffer.write(head + body + bytes([0 if at == 613 else sum(body) % 256]))' >seed
    run -1 fuzzbudget probe -o found seed -- "$TARGETS/fields" records
    assert_line --regexp 'little-endian u(24|32) = 7: about 48 bytes per unit'
}

@test "a saved pattern that has lost or changed a line of its stream is refused" {
    printf 'tea, pot, cup' | "${CONTAINERS[@]}" zip >seed
    finds . -- "${CONTAINED[@]}" zip @@
    patterns=(out/*.pattern)
    # shellcheck disable=SC2016
    for damage in '$d' '/^stream/,$d' 's/: size/: crc/'; do
        sed "$damage" "${patterns[0]}" >damaged.pattern
        run -125 fuzzbudget replay damaged.pattern -- "${CONTAINED[@]}" zip @@
        assert_output --partial "have changed since it was saved"
    done
}

@test "a content in which the target refuses every change gets a warning" {
    printf 'tea, pot, cup' | gzip >seed
    run -0 fuzzbudget grow --duration 2s seed -- sh -c 'gzip -dc | grep -qx "tea, pot, cup"'
    assert_output --partial "refused every small change in 1 compressed stream"
}
