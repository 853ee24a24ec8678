#!/usr/bin/env bats
# Which findings are one defect.

load common
load defects

@test "defects that are easy to confuse group rightly with gcc and clang, -O0 and -O2, stripped or not" {
    near in {a..o}
    echo cp150000 >in/c3
    echo cw120000 >in/c4
    for build in {gcc,clang}-O{0,2}-{g,s}; do
        run -1 fuzzbudget triage "${TIGHT[@]}" -o out in -- "$TARGETS/near-$build" @@
        assert_line "15 defects"
        assert_equal "$build $(groups out | tr -d ' ' | xargs)" \
            "$build a1a2 b1b2 c1c2c3c4 d1d2 e1e2 f1f2 g1g2 h1h2 i1i2 j1j2 k1k2 l1l2 m1m2 n1n2 o1o2"
    done
}

@test "md4c's two slow loops are two defects, and knowing one doesn't excuse the other" {
    mkdir brackets labels
    repeated $']([\n' 80000 >brackets/plain
    repeated $'x]([\n' 100000 >brackets/after-text
    for depth in 30000 60000; do
        printf '[a]: /b\n\n%s%s' "$(repeated [ $depth)" "$(repeated ] $depth)" >labels/$depth
    done
    md4c=(--time 200ms --time-per-mib 0ms -- "$TARGETS/md-html" @@)
    run -1 fuzzbudget triage -o both brackets labels "${md4c[@]}"
    assert_equal "$(groups both)" $'30000 60000\nafter-text plain'
    run -1 fuzzbudget triage -o first --write-known known brackets/plain "${md4c[@]}"
    for excuse in --known=known --baseline=first/failures.json; do
        run -0 fuzzbudget replay $excuse brackets/after-text "${md4c[@]}"
        run -1 fuzzbudget replay $excuse labels "${md4c[@]}"
    done
}

@test "RapidJSON's recursion is one defect through arrays and objects" {
    mkdir in
    repeated [ 100000 >in/arrays
    repeated '{"a":' 100000 >in/objects
    run -1 fuzzbudget triage --stack 256K -o out in -- "$TARGETS/json-parse" @@
    assert_equal "$(groups out)" "arrays objects"
}

@test "a slow script is one defect at any size, which may hold several" {
    mkdir in
    for size in 26 28 60; do repeated a $size >in/$size; done
    run -1 fuzzbudget triage -o out in -- /usr/bin/python3 -c 'import re; re.search("(a+)+b", input())'
    assert_equal "$(groups out)" "26 28 60"
    assert_line --partial "in no function that has a name, so this group may hold several defects"
    grep -q "may hold several defects" out/report.html
}

@test "time that runs out in a linker's stub is its caller's, whichever linker wrote the stub" {
    echo input >in
    for linker in bfd lld; do
        run guarded TIME=100ms "$TARGETS/stub-$linker"
        assert_tripped time
        assert_line --regexp '^    #2 0x[0-9a-f]+ in main '
        run -1 fuzzbudget replay --time 100ms --json $linker.json in -- "$TARGETS/stub-$linker"
        assert_line --regexp ' time +in +in call_stub stub.c:7$'
        refute_output --partial "no source lines"
    done
    assert_equal "$(jq -er '.inputs[0].defect' lld.json)" "$(jq -er '.inputs[0].defect' bfd.json)"
}

@test "a loop that catches, a quick callee, a slow recursion and a destructor are one defect by any route" {
    mkdir in
    for name in {b,c,d,s}{1,2}{x,y}; do
        echo "$name" >"in/$name"
    done
    run -1 fuzzbudget triage --time 200ms --stack 256K -o out in -- "$TARGETS/routes" @@
    assert_equal "$(groups out | tr -d ' ' | xargs)" "b1xb1yb2xb2y c1xc1yc2xc2y d1xd1yd2xd2y s1xs1ys2xs2y"
    assert_line --regexp '^    place: +keep_scrambling \(routes.cc\+1-2\)$'
    assert_line --regexp '^    place: +link::~link \(routes.cc\)$'
    refute_line --regexp '^    place: .*(take|main)'
}

@test "stb_image's five defects and libcbor's two are told apart, whatever else is in the run" {
    /usr/bin/python3 "$ROOT/tests/cases/make_defects.py" in
    for build in gcc-O0 gcc-O2 clang-asan; do
        run -1 fuzzbudget triage -o all in/stb_image -- "$TARGETS/image-$build" @@
        assert_equal "$(groups all | xargs -d '\n' printf '%s, ')" \
            "bmp-1 bmp-2, gif-1 gif-2 gif-3, pnm-1 pnm-2, psd-1 psd-2, tga-1 tga-2, "
        run -1 fuzzbudget triage -o one in/stb_image/gif-3 -- "$TARGETS/image-$build" @@
        assert_equal "$(jq '.[].id' one/failures.json)" \
            "$(jq '.[] | select(.smallestInput | test("gif")).id' all/failures.json)"
    done
    run -1 fuzzbudget triage -o out in/libcbor -- "$TARGETS/load-cbor" @@
    assert_equal "$(groups out)" $'array-1 array-2\nmap-1 map-2'
}
