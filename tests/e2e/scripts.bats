#!/usr/bin/env bats
# Findings in Python and JavaScript. scripts/runtimes.sh runs these with other versions too.

load common

PYTHON=("${TEST_PYTHON:-/usr/bin/python3}" "$ROOT/tests/targets/script.py" @@)
NODE=("${TEST_NODE:-node}" "$ROOT/tests/targets/script.js" @@)
# Node reserves 512 MiB for its code from version 26 on.
BUDGET=(--bytes 700M --bytes-per-byte 0 --time 600ms --time-per-mib 0s)

make_inputs() {
    printf 'trim:%200000sx' '' >trim
    { printf lines: && seq -f 'w%06g' 200000; } >lines
    { printf words: && seq -f 'w%06g' 200000; } >words
    printf reserve:2000000000 >reserve
    printf shout:1 >shout
    { printf nest: && printf '%5000s' '' | tr ' ' '['; } >nest
}

# names py|js FUNCTION MARK: MARK is in a comment of the script
names() {
    local line
    line=$(grep -n " line of $3\$" "$ROOT/tests/targets/script.$1" | cut -d: -f1)
    assert_line --regexp "$2 .*script.$1:$line\b"
}

@test "Python: time and bytes have the script's line, and each function is a defect" {
    make_inputs
    printf gather:100000 >gather
    { printf thread: && tail -c +6 trim; } >thread
    run -1 fuzzbudget replay "${BUDGET[@]}" --json out.json trim thread words lines reserve gather -- "${PYTHON[@]}"
    names py trim trim
    names py "Words.parse[^ ]*" words
    names py Lines.parse lines
    names py reserve reserve
    names py "gather[^ ]*" gather
    assert_equal "$(jq -c '[.inputs[].place] | unique' out.json)" \
        '["Lines::parse (script.py)","Words::parse (script.py)","gather (script.py)","reserve (script.py)","trim (script.py)"]'
    refute_output --regexp 'python3[.0-9]*\+0x'
}

@test "Python: so do output, the stack, a crash and a hang, in run too" {
    make_inputs
    run -72 bash -c '"$@" >/dev/null' - fuzzbudget run --written 20M --bytes none --time none --input shout -- "${PYTHON[@]}"
    names py shout shout
    run -73 fuzzbudget run --stack 200K --input nest -- "${PYTHON[@]}"
    assert_line --regexp '#[0-9] 0x0 in nest .*script.py:'
    printf crash:8 >crash
    run -139 fuzzbudget run --input crash -- "${PYTHON[@]}"
    assert_line --regexp '#[0-9] 0x0 in crash .*script.py:'
    printf wait:1000 >asleep
    run -70 fuzzbudget run --hang-after 3s --input asleep -- "${PYTHON[@]}"
    names py wait wait
}

@test "Python: a defect in a library of C is that library's, under the script's line" {
    printf pack:1 >pack
    run -1 fuzzbudget replay "${BUDGET[@]}" pack -- "${PYTHON[@]}"
    assert_line --regexp '^    in: .*\(libz\.so'
    names py pack pack
}

@test "Node: all four resources have the script's line" {
    make_inputs
    { printf convert: && printf '%900000s' '' | tr ' ' 7; } >convert
    run -1 fuzzbudget replay "${BUDGET[@]}" --json out.json trim lines reserve convert -- "${NODE[@]}"
    names js trim trim
    names js "<anonymous>" lines
    names js reserve reserve
    names js convert convert
    assert_equal "$(jq -c '[.inputs[].place] | unique' out.json)" \
        '["convert (script.js)","lines (script.js)","reserve (script.js)","trim (script.js)"]'
    run -72 bash -c '"$@" >/dev/null' - fuzzbudget run --bytes none --written 20M --time none --input shout -- "${NODE[@]}"
    names js shout shout
    run -73 fuzzbudget run "${BUDGET[@]}" --stack 300K --input nest -- "${NODE[@]}"
    assert_line --regexp '#0 0x0 in nest .*script.js:'
}

@test "a known line survives moved lines and another folder, and excuses no other function" {
    make_inputs
    mkdir -p here/package there/package
    touch {here,there}/package/__init__.py
    cp "${PYTHON[1]}" here/package
    { echo && echo && cat "${PYTHON[1]}"; } >there/package/script.py
    run -1 fuzzbudget replay "${BUDGET[@]}" --write-known known lines -- /usr/bin/python3 here/package/script.py @@
    assert grep -q '^time-budget-exceeded Lines::parse (package/script.py) \[inputs: ' known
    { cat lines && echo more; } >longer
    run -0 fuzzbudget replay "${BUDGET[@]}" --known known longer -- "${PYTHON[0]}" there/package/script.py @@
    sed -i 's/"lines": Lines/"lines": Words/' there/package/script.py
    run -1 fuzzbudget replay "${BUDGET[@]}" --known known lines -- "${PYTHON[0]}" there/package/script.py @@
    echo "time trim (script.js)" >known
    run -0 fuzzbudget replay "${BUDGET[@]}" --known known trim -- "${NODE[@]}"
}

@test "where a script can't be asked, the frames are native and the report says why" {
    make_inputs
    run -1 fuzzbudget replay "${BUDGET[@]}" --trace trim -- "${PYTHON[@]}"
    assert_line --partial "--trace can't ask an interpreter where its script is"
    run -70 fuzzbudget run --time 100ms -- perl -e '1 while 1'
    assert_line --partial "because only CPython and Node can be asked"
}

@test "growth in a script is at the script's line, and two patterns of one function are one defect" {
    printf 'fuzzbudget pattern 1\n"lines:" ("w" i " ") x n\n' >a.pattern
    printf 'fuzzbudget pattern 1\n"lines:" (i "-\\n") x n\n' >b.pattern
    run -1 fuzzbudget grow --check "${BUDGET[@]}" a.pattern b.pattern -- "${PYTHON[@]}"
    assert_line --regexp '^    steps: +Lines::parse  script.py:[0-9]+   steps grow as n\^2\.0'
    assert_line "1 defect"
}

# bats test_tags=timed
@test "grow starts Node once, and finds a slow regular expression" {
    printf 'trim:a b' >seed
    cat >counting.js <<END
require('fs').appendFileSync('$PWD/starts', '.');
require('${NODE[1]}');
END
    : >starts
    run -1 fuzzbudget grow "${BUDGET[@]}" --writable starts -j1 --first --json out.json seed -- "${NODE[0]}" counting.js @@
    assert_line "    place:    trim (script.js)"
    refute_output --partial "started afresh"
    printf 'none:a b' >seed
    : >starts
    run -0 fuzzbudget grow "${BUDGET[@]}" --writable starts -j1 --duration 1s --json out.json seed -- "${NODE[0]}" counting.js @@
    (($(wc -c <starts) * 4 < $(jq .executions out.json))) || fail "it started $(wc -c <starts) times"
}

@test "probe starts Python once, and names the script's line" {
    printf 'reserve:300000' >seed
    cat >counting.py <<END
open("$PWD/starts", "a").write(".")
import runpy
runpy.run_path("${PYTHON[1]}")
END
    : >starts
    run -1 fuzzbudget probe --writable starts -o found --json out.json seed -- "${PYTHON[0]}" counting.py @@
    names py reserve reserve
    (($(wc -c <starts) * 2 < $(jq '.files[0].executions' out.json))) || fail "it started $(wc -c <starts) times"
}

@test "a target that can't be served is searched all the same, and its cost is told" {
    printf 'plain words' >seed
    run -0 fuzzbudget grow --duration 1s seed -- sh -c 'cat | cat'
    assert_line --regexp "is started afresh for each input, which takes [0-9.]+[um]s, because it doesn't wait"
}

@test "a start-up that breaks the budget is no finding, and the floor that it needs is told" {
    echo a >a
    echo b >b
    run -125 fuzzbudget replay --bytes 300K --bytes-per-byte 0 a b -- "${PYTHON[@]}"
    assert_output --regexp '^fuzzbudget: the start-up of .* alone breaks the allocation budget, with .*; give it --bytes [0-9]+M$'
    run -0 fuzzbudget replay --bytes "${output##* }" --bytes-per-byte 0 a b -- "${PYTHON[@]}"
    run -125 fuzzbudget run --bytes 300K --bytes-per-byte 0 --input a -- "${PYTHON[@]}"
    assert_output --partial "alone breaks the allocation budget, with at least"
}
