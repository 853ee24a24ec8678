#!/usr/bin/env bats
# fuzzbudget run
# shellcheck disable=SC2016,SC2154

load common

@test "every command has help with an example, and bad usage exits 125" {
    run -0 fuzzbudget --version
    assert_output --regexp '^fuzzbudget [0-9]+\.[0-9]+\.[0-9]+$'
    for command in $(fuzzbudget --help | awk '/^  [a-z]+  / {print $1}'); do
        run -0 fuzzbudget "$command" --help
        assert_output --partial "  fuzzbudget $command "
        run -125 fuzzbudget "$command"
        run -125 fuzzbudget "$command" --no-such-flag
    done
    run -125 fuzzbudget nonsense
    run -125 fuzzbudget run --time 5 -- true
    assert_output --partial "--time takes a duration with a unit"
    run -127 fuzzbudget run -- no-such-program
    touch plain
    run -126 fuzzbudget run -- ./plain
}

@test "streams, the status and the user's preload pass through" {
    run --separate-stderr fuzzbudget run sh -c 'cat; echo err >&2; exit 7' <<<text
    assert_equal "$status $output $stderr" "7 text err"
    run -139 fuzzbudget run -- "$TARGETS/behave" crash
    LD_PRELOAD=libjemalloc.so.2 run -0 fuzzbudget run -- grep -c jemalloc /proc/self/maps
    LD_PRELOAD=libjemalloc.so.2 run -71 fuzzbudget run -- "$TARGETS/behave" bytes
}

@test "signals are forwarded" {
    fuzzbudget run --hang-after none -- sh -c 'trap "exit 9" TERM; touch ready; while :; do sleep 0.05; done' 3>&- &
    until [[ -e ready ]]; do sleep 0.05; done
    kill -TERM $!
    wait $! || status=$?
    assert_equal "$status" 9
}

@test "the size of piped input is known" {
    run -71 fuzzbudget run -- "$TARGETS/behave" bytes < <(head -c 100000 /dev/zero)
    assert_output --partial "for a 100000-byte input"
}

@test "a flag beats a budget file, which beats a variable" {
    printf '\xef\xbb\xbf# mine\r\n\r\nexport FUZZBUDGET_BYTES = "2 mb" # enough\r\nFUZZBUDGET_WHAT='\''a # b'\''\r\n' >budget
    FUZZBUDGET_BYTES=1M run -71 fuzzbudget run --budget budget -- "$TARGETS/behave" bytes
    assert_output --regexp 'a # b over budget .*\(budget 2097152\)'
    run -71 fuzzbudget run --bytes 3M --budget budget -- "$TARGETS/behave" bytes
    assert_output --partial "(budget 3145728)"
    echo FUZZBUDGET_TIEM=1s >>budget
    run -125 fuzzbudget run --budget budget -- true
    assert_output "fuzzbudget: budget:5: FUZZBUDGET_TIEM is not a setting; did you mean FUZZBUDGET_TIME?"
}

@test "the process tree is one execution, whatever its status and stderr" {
    make_cases
    run -71 fuzzbudget run -- tar -tf "$CASES/tar_child_xz.bad.tar.xz"
    assert_output --partial "xz over budget"
    run -71 fuzzbudget run -- sh -c '"$0" bytes 2>/dev/null | cat; exit 0' "$TARGETS/behave"
    run -71 fuzzbudget run --bytes 1M --bytes-per-byte 0 -- sh -c '"$0" request=600000; "$0" request=600000' "$TARGETS/behave"
    run -70 fuzzbudget run --time 50ms -- sh -c 'sleep 4321 & "$0" time; true' "$TARGETS/behave"
    run -1 pgrep -f '^sleep 4321'
    run -0 fuzzbudget run -- sh -c 'echo "SUMMARY: fuzzbudget: allocation-budget-exceeded" >&2'
}

@test "the stack has inlined, demangled functions with lines, and the culprit is named" {
    run -71 fuzzbudget run --bytes 10M --json result.json -- "$TARGETS/culprit"
    line=$(grep -n 'the line that trips' "$ROOT/tests/targets/culprit.cc" | cut -d: -f1)
    assert_line --regexp "^    #0 0x[0-9a-f]+ in (image::)?make_palette.* .*/culprit.cc:$line$"
    assert_line --regexp "^    #1 0x[0-9a-f]+ in main "
    assert_output --regexp $'sampled\\):\n +(8.[5-9]|9.[0-2]) MiB  image::read_rows\\(int\\) \\(culprit.cc'
    run jq -r '[.schema_version, .verdict, .bytes, .stack[0].line] | @tsv' result.json
    assert_output "1	allocation	11534336	$line"
}

@test "malloc(-1) keeps its exact value in JSON" {
    run -71 fuzzbudget run --json result.json -- "$TARGETS/allocate" malloc -1
    assert_equal "$(jq -r '"\(.bytes) \(.bytes_exact)"' result.json)" "9007199254740991 18446744073709551615"
}

@test "a target that can't be guarded exits 125, with the cause" {
    refuses() {
        run -125 fuzzbudget run -- "${@:2}"
        assert_output --partial "$1"
    }
    refuses "statically linked" "$TARGETS/behave-static"
    refuses "statically linked" sh -c '"$0"; true' "$TARGETS/behave-static"
    refuses musl "$TARGETS/behave-musl"
    refuses "lost LD_PRELOAD" env -i "$TARGETS/behave"
    refuses "bytes are NOT counted" "$TARGETS/own-malloc"
    refuses "Go program" "$TARGETS/go-decode"
    printf '.globl _start\n_start: hlt\n' | as --32 -o narrow.o
    ld -m elf_i386 -pie -dynamic-linker /lib/ld-linux.so.2 -o narrow narrow.o
    refuses 32-bit ./narrow
    echo nothing >libfuzzbudget.so
    run -125 fuzzbudget run --library libfuzzbudget.so -- true
    assert_output --partial "never loaded"
    run -0 fuzzbudget run --allow-unguarded -- env -i "$TARGETS/behave"
    if ((EUID == 0)); then
        install -o nobody -m 4755 "$TARGETS/behave" setuid
        refuses setuid ./setuid
    else
        refuses setuid su --version
    fi
}

@test "a target that sleeps is a hang, unless that is turned off" {
    run -70 fuzzbudget run --time 20ms -- "$TARGETS/behave" sleep-ms=60000
    assert_line "SUMMARY: fuzzbudget: hang"
    assert_output --partial "behave.c:"
    run -70 fuzzbudget run --hang-after 100ms -- sleep 60
    run -0 fuzzbudget run --time 20ms --hang-after none -- "$TARGETS/behave" sleep-ms=400
}

@test "--action log reports and keeps the target's status" {
    run -5 fuzzbudget run --action log -v -- "$TARGETS/behave" bytes exit=5
    assert_output --partial "over budget"
    assert_output --partial "used 1073742824 bytes"
}

@test "it works from a folder with a space in its name" {
    mkdir "a b"
    cp "$OUT/fuzzbudget" "$LIB" "a b"
    run -71 "a b/fuzzbudget" run -- "$TARGETS/behave" bytes
}

@test "--gdb stops at the offending call, with no time limit" {
    run -0 fuzzbudget run --gdb --time 1ms -- "$TARGETS/behave" work-ms=50 bytes < <(printf 'echo selected:\\n\nframe\n')
    assert_output --partial "allocation-budget-exceeded"
    assert_output --regexp $'selected:\n[^\n]* (request|misbehave) '
}

@test "--gdb passes over the guard of a stack, but stops at another crash" {
    run -0 fuzzbudget run --gdb --stack 256K -- "$TARGETS/recurse" main 1000000 </dev/null
    assert_output --partial stack-budget-exceeded
    refute_output --partial "signal SIGSEGV),"
    run -0 fuzzbudget run --gdb --stack 256K -- "$TARGETS/recurse" null 1 </dev/null
    assert_output --regexp "signal SIGSEGV\),.* crash_at_depth"
}

@test "--gdbserver waits on loopback" {
    fuzzbudget run --gdbserver 0 -- "$TARGETS/behave" say=hello bytes >out 2>err 3>&- &
    until port=$(grep -oP '127.0.0.1:\K\d+' err); do sleep 0.05; done
    assert_equal "$(ss -Hltn "sport = $port" | awk '{print $4}')" "127.0.0.1:$port"
    run timeout 60 gdb -q -batch -ex 'set sysroot /' -ex "target remote 127.0.0.1:$port" -ex continue -ex bt "$TARGETS/behave"
    wait $!
    assert_output --partial SIGABRT
    assert_output --partial misbehave
    assert_equal "$(cat out)" hello
}

@test "templates are shortened, Rust's allocator is passed over, and a stripped module gets advice" {
    make_cases
    run -73 fuzzbudget run --stack 64K -- "$TARGETS/json-parse" "$CASES/json_depth.bad.json"
    assert_line --regexp " in rapidjson::GenericReader<…>::ParseValue<…>\(…\) .*reader.h:[0-9]+$"
    refute_output --partial "no source lines"
    echo 2000000000 >size
    run -1 fuzzbudget triage -o out size -- xargs "$TARGETS/vector"
    assert_line --regexp "^    in: +vector::main"
    run -71 fuzzbudget run -- xz -t "$CASES/xz_dict.bad.xz"
    assert_output --partial "has no source lines; the package liblzma5-dbgsym"
    run -71 fuzzbudget run --bytes 1M -- "$TARGETS/defects-stripped" <<<a9
    assert_output --partial "defects-stripped has no source lines; build it with -g"
}

@test "a program that was built with -g gets no such advice when it stops in a helper of the compiler" {
    cc -g -x c -o divide - <<<'int main(int count) { return (int)(((unsigned __int128)1 << 100) / (unsigned)(count - 1)); }'
    run -136 fuzzbudget run -- ./divide
    assert_line --regexp "#0 .* in __udivti3"
    refute_output --partial "no source lines"
}
