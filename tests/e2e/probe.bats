#!/usr/bin/env bats
# fuzzbudget probe.

load common

# made HEX: a file for the made-up format, with that field
made() {
    /usr/bin/python3 -c 'import sys, zlib
body = b"MADE:" + bytes.fromhex(sys.argv[1]) + b";--------"
sys.stdout.buffer.write(body + zlib.crc32(body).to_bytes(4, "big"))' "$1" >input
}

# finds KIND HEX DESCRIPTION...: names those fields and no other, and breaks the budget with them
finds() {
    local description
    made "$2"
    rm -rf found
    run -1 fuzzbudget probe -o found input -- "$TARGETS/fields" "$1"
    for description in "${@:3}"; do
        assert_line --regexp "^  $description.*, at .*read_rows \(fields.c:[0-9]+\)"
    done
    assert_equal "$(grep -c ', at ' <<<"$output")" $(($# - 2))
    run -1 fuzzbudget replay found -- "$TARGETS/fields" "$1"
    assert_output --partial " 0 ok"
}

# nested KIND COUNT [FILLER]: a file for the strict parser of nested records
nested() {
    /usr/bin/python3 "$ROOT/tests/cases/make_nested.py" "$@" >input
    rm -rf found
}

@test "integers of each width and order" {
    finds u8 03 "byte 5, u8 = 3: about 1920000 bytes per unit"
    finds le24 100200 "bytes 5-7, little-endian u24 = 528: about 48 bytes per unit"
    finds be32 00000010 "bytes 5-8, big-endian u32 = 16: about 48 bytes per unit"
    finds power 00001000 "bytes 5-8, little-endian u32 = 1048576: about 1.5 "
    finds rounded 64000000 "bytes 5-8, little-endian u32 = 100: about 48 "
    finds limited 1000 "bytes 5-6, little-endian u16 = 16: about 48000 "
    finds le64 1000000000000000 "bytes 5-(8|12), little-endian u(32|64) = 16: about 48 "
    finds be64 0000000000000107 "bytes (5|9)-12, big-endian u(32|64) = 263: about 48 "
}

@test "bit fields that break the budget only together" {
    finds bits 000050400100 "bytes 6-7, big-endian u12 from bit 3 = 10: about 480 " \
        "bytes 8-10, little-endian u14 from bit 5 = 10: about 480 "
}

@test "bytes that can't be lengthened leave enough executions to push them together" {
    made 14141414
    for limit in 127 200; do
        run -1 fuzzbudget probe --bytes 200M --executions 1000 -o found input -- "$TARGETS/fields" "sides$limit"
        assert_line --regexp "wrote .*( at byte .*){4}"
        assert_equal "$(grep -c ', u8 = 20: ' <<<"$output")" 4
    done
}

@test "exponents, varints and decimal text" {
    finds exponent 51 "byte 5, exponent = 81: the bytes double with every 8"
    finds varint 10 "byte 5, varint = 16: about 48 "
    finds varint 1001 "byte 5, varint = 16: about 48 "
    finds varint ac02 "bytes 5-6, varint = 300: about 48 "
    finds decimal 3136 "bytes 5-6, decimal = 16: about 48 "
}

@test "an ordinary integer is named as one, though its low or high bits do nothing" {
    finds aligned 00010000 "bytes 5-8, little-endian u32 = 256: about 48 "
    finds coarse 00001000 "bytes 5-8, big-endian u32 = 4096: about 1.5 "
    finds rounded 00200000 "bytes 5-8, little-endian u32 = 8192: about 48 "
    finds varint a08d06 "bytes 5-7, varint = 100000: about 48 "
}

@test "a byte that packs two numbers is tried at its other values" {
    finds packed 28 "byte 5, packed = 40: "
}

@test "a length that moves the parser onto other bytes is no exponent" {
    made 00020306ff
    run -0 fuzzbudget probe input -- "$TARGETS/fields" skipping
    assert_line --partial "byte 6, u8 = 2"
    refute_output --partial exponent
}

@test "a varint is found though none of its short values shows" {
    finds pooled 93 "byte 5, MessagePack array size = 3: about 48 "
}

@test "a short count is lengthened, and the three lengths around it and the offset past it are mended" {
    local -A names=([varint]="varint = 5" [zigzag]="varint = 10" [asn1]="ASN.1 length = 5" [box]="varint = 5"
        [cbor]="CBOR varint = 5" [ebml]="EBML varint = 5" [quic]="QUIC varint = 5" [decimal]="decimal = 5")
    for kind in "${!names[@]}"; do
        nested "$kind" 5
        run -1 fuzzbudget probe -o found input -- "$TARGETS/nested" "$kind"
        assert_line --regexp "^  byte [0-9]+, ${names[$kind]}: .*read_rows"
        assert_equal "$(grep -c ' mended$' <<<"$output")" 4
        run -0 fuzzbudget replay --bytes none found -- "$TARGETS/nested" "$kind"
        "$TARGETS/nested" "$kind" <found/*
    done
}

@test "neither skipped bytes that look like lengths nor empty records hide the real lengths" {
    for file in "varint 5 10" "ebml 20 0"; do
        read -r kind count filler <<<"$file"
        nested "$kind" "$count" "$filler"
        run -1 fuzzbudget probe -o found --json result.json input -- "$TARGETS/nested" "$kind"
        jq -e '.files[0].pushed[0] | .stopped_by == "finding" and .bytes >= 48 * .value' result.json
    done
}

@test "an interrupted probe doesn't say that the file has no field" {
    made 03
    touch runs
    # shellcheck disable=SC2016
    run -143 fuzzbudget probe --writable runs -o found input -- sh -c 'cat; echo >>"$0"; [ "$(wc -l <"$0")" -lt 5 ] || kill $PPID' "$PWD/runs"
    assert_line --partial "cut short after"
    refute_output --partial "no field"
}

@test "a field in the middle of 64 KiB is reached within the default, also on a finding" {
    nested varint 5 32768
    run -1 fuzzbudget probe -o found --json result.json input -- "$TARGETS/nested" varint
    assert_line --partial "byte 32794, varint = 5"
    jq -e '.files[0] | .bytes_left_out == 0 and .executions < 1000' result.json
    run -1 fuzzbudget probe found/* -- "$TARGETS/nested" varint
    assert_line --regexp "at fault: bytes 32794-3279., varint = "
}

@test "when it can't break the budget, it says how far it got and what stopped it" {
    nested varint 5
    run -0 fuzzbudget probe -o found --json result.json input -- "$TARGETS/nested" varint 100
    assert_line --regexp "got to .* KiB, with 100 at byte 27: the parser refuses more"
    assert_line --partial "nothing was written: the budget allows 256.0 MiB"
    jq -e '.files[0].pushed[0] | .value == 100 and .stopped_by == "refused"' result.json
    made 03
    run -0 fuzzbudget probe --bytes 1G -o found input -- "$TARGETS/fields" u8
    assert_line --regexp "got to 466.9 MiB, with 255 at byte 5: the field holds no more"
}

@test "from each harmless twin alone, it breaks the default budget within 2,000 executions" {
    make_cases
    while IFS=$'\t' read -r name _ command _; do
        [[ $name == @(xz_dict|*_dims|marshal_list) ]] || continue
        eval "command=($command)"
        run -1 fuzzbudget probe --time 20s -o "$name" --json result.json "$CASES/$name".ok.* -- "${command[@]}" </dev/null
        jq -e '.files[0] | .executions <= 2000 and .written[0].verdict == "allocation"' result.json
    done <"$ROOT/tests/cases/cases.tsv"
    assert_equal "$(find . -mindepth 1 -type d | wc -l)" 6
}

@test "on a finding it names the field at fault, and changes nothing" {
    make_cases
    cp "$CASES/xz_dict.bad.xz" .
    run -1 fuzzbudget probe xz_dict.bad.xz -- xz -df @@
    assert_line --partial "at fault: byte 16, exponent = 36"
    cmp xz_dict.bad.xz "$CASES/xz_dict.bad.xz"
    made 10000000
    run -1 fuzzbudget probe input -- "$TARGETS/fields" be32
    assert_line --partial "at fault: bytes 5-8, big-endian u32 = 268435456"
    made 00000001
    run -1 fuzzbudget probe input -- "$TARGETS/fields" loop
    assert_line --partial "at fault: bytes 5-8, little-endian u32 = 16777216"
    run -1 fuzzbudget probe --executions 200 input -- sh -c 'kill -SEGV $$'
    assert_line --partial "a crash"
    made 3939393939393939
    run -1 fuzzbudget probe input -- "$TARGETS/fields" decimal
    assert_line --partial "at fault: bytes 5-12, decimal = 99999999"
}

@test "a large file gets a bounded effort, and a word on what was left out" {
    (printf 'MADE:\0\0\0\7' && head -c 500000 /dev/zero) >input
    run -0 fuzzbudget probe --executions 400 --json result.json input -- "$TARGETS/fields" be32
    assert_line --partial "big-endian u32 = 7"
    jq -e '.files[0] | .executions <= 400 and .bytes_left_out == 0' result.json
    # Every byte of this one is under a checksum that it can't repair.
    run -0 fuzzbudget probe --executions 200 input -- cmp -s input
    assert_line --regexp "of the 500009 bytes were left out"
    run -0 fuzzbudget probe --executions 200 -o found input -- head -c 1
    assert_line --partial "no field was found"
    rmdir found
}

@test "a finding with no margin isn't written, and it says so" {
    made 03
    run -0 fuzzbudget probe --bytes $((255 * 1920000 - 1)) --bytes-per-byte 0 -o found input -- "$TARGETS/fields" u8
    assert_output --partial "too narrowly"
    run -1 fuzzbudget probe --bytes $((255 * 1920000 - 65536)) --bytes-per-byte 0 -o found input -- "$TARGETS/fields" u8
    assert_output --partial "with 255 at byte 5"
}

@test "an octal size under a sum of bytes is found and pushed" {
    touch "$(printf 'tea-%.0s' {1..30})"
    tar --format=gnu -b1 -cf seed.tar tea-*
    run -1 fuzzbudget probe -o found seed.tar -- /usr/bin/python3 -c 'import sys, tarfile; tarfile.open(sys.argv[1], "r:").getmembers()' @@
    assert_line --partial "bytes 124-134, octal = 121"
}

@test "a hexadecimal count is named as such" {
    printf '#include <stdio.h>\n#include <stdlib.h>\nint main(void) {\n    unsigned long count;\n    return scanf("N:%%lx;", &count) != 1 || !malloc(8 * count);\n}\n' >hex.c
    cc -O0 -o hex hex.c
    printf 'N:0000001f;' >input
    run -0 fuzzbudget probe input -- ./hex
    assert_line --partial "bytes 2-9, hexadecimal = 31: about 8 bytes per unit"
}
