#!/usr/bin/env bats
# --trace: the four budgets, and the processes that it follows.
# shellcheck disable=SC2016

load common
load trace

@test "a request is stopped before it is granted, and the stack names the parser's function" {
    for build in "${PAGES_BUILDS[@]}"; do
        traced 71 --log log -- "$build" malloc "$HUGE"
        refute_output --partial granted
        assert_line "  request: mmap(1.0 GiB), on top of $(sed -n 's/.*on top of //p' log | tail -n 1)"
        assert_line --partial "--trace counts the pages"
        assert_output --regexp "#[01] 0x[0-9a-f]+ in read_rows .*pages.c:[0-9]+.*in main"
        traced 0 -- "$build" malloc 1000000
        assert_output granted
    done
    traced 71 -- "$TARGETS/vector-static" "$HUGE"
    assert_output --partial "vector::main"
    traced 0 -- "$TARGETS/vector-static" 1000
}

@test "each way to grow is charged its pages, once" {
    for how in mmap zero fixed mremap moved-reservation toggle brk shm small; do
        echo "$how"
        traced 71 --bytes 40M -- "$PAGES-static" $how $((41 << 20))
        traced 0 --bytes 40M -- "$PAGES-static" $how $((39 << 20))
    done
}

@test "reservations, files, churn, libraries and threads' stacks are free" {
    for build in "${PAGES_BUILDS[@]}"; do
        for how in reserve file threads; do
            traced 0 --bytes 1M -- "$build" $how "$HUGE"
        done
    done
    traced 0 --bytes 1M -- "$PAGES-static" churn 100000000
    printf 'char table[1 << 26];' | cc -shared -o libtable.so -xc -
    traced 0 --bytes 1M -- env LD_PRELOAD="$PWD/libtable.so" "$PAGES" malloc 1
}

@test "--action fail refuses the request, and log grants it" {
    traced 0 --action fail -- "$PAGES-static" malloc "$HUGE"
    assert_line "Cannot allocate memory"
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
    traced 0 --action log -- "$PAGES-static" malloc "$HUGE"
    assert_line granted
    assert_line "SUMMARY: fuzzbudget: allocation-budget-exceeded"
}

@test "the allowance follows the input, from a file, a flag or a pipe" {
    sized input 20000
    limit=(--bytes 1M --bytes-per-byte 1000)
    traced 0 "${limit[@]}" -- "$PAGES-static" malloc 20000000 <input
    traced 0 "${limit[@]}" -- "$PAGES-static" malloc 20000000 input
    traced 0 "${limit[@]}" --input-size 20000 -- "$PAGES-static" malloc 20000000
    traced 0 "${limit[@]}" -- sh -c 'head -c1 >/dev/null; "$0" malloc 20000000' "$PAGES-static" < <(cat input)
    traced 71 "${limit[@]}" --input input -- "$PAGES-static" malloc 22000000
    assert_output --partial "for a 20000-byte input"
    sized script 1
    traced 0 "${limit[@]}" -- "$PAGES-static" malloc 20000000 input script
    assert_output --partial "only because several files"
}

@test "threads, children and exec are followed, through static and dynamic programs" {
    for build in "${PAGES_BUILDS[@]}"; do
        traced 71 -- "$build" thread "$HUGE"
        traced 71 -- "$build" thread-exec "$HUGE"
        traced 71 --bytes 25M -- "$build" children 10000000
        traced 0 --bytes 35M -- "$build" children 10000000
    done
    traced 71 -- busybox sh -c 'env -i /bin/sh -c "$0 malloc $1"; touch later' "$PAGES-musl" "$HUGE"
    assert_output --partial "pages-musl over budget"
    assert [ ! -e later ]
}

@test "time is judged in each process, and the stack is the busy thread's" {
    for build in "${PAGES_BUILDS[@]}"; do
        traced 70 --time 100ms -- sh -c '"$0" thread-time; true' "$build"
        assert_output --regexp "of CPU.*#[01] 0x[0-9a-f]+ in spin_forever"
    done
    traced 0 --time 100ms --hang-after 1m -- busybox sleep 0.5
    traced 70 --time 100ms --clock wall --hang-after 1m -- busybox sleep 30
    assert_output --partial "of wall time (budget 100ms)"
    traced 70 --hang-after 200ms -- busybox sleep 30
    assert_output --regexp "hang: still running.*#1 "
}

@test "the time for reading a deep stack doesn't turn its overflow into a hang" {
    printf 'y11' >deep
    ulimit -s 24576
    run -1 fuzzbudget replay --trace --hang-after 1s deep -- "$TARGETS/defects-for-tracing" @@ crash
    assert_output --partial "crashes with stack-overflow, in read_value"
}

@test "bytes written are exact, however they are written, and a bomb is stopped in flight" {
    for how in write writev stdio destructor threads descendants unawaited exec _exit; do
        echo $how
        run -0 sh -c "fuzzbudget run --trace --written 100000 -- $TARGETS/writer-for-tracing $how 100000 >out"
        run -72 sh -c "fuzzbudget run --trace --written 100000 -- $TARGETS/writer-for-tracing $how 100001 >out"
        assert_output --partial "wrote 100001 bytes of output"
    done
    traced 72 --written 1M --time none -- sh -c 'busybox yes >/dev/null'
}

@test "depth is judged in the main thread and in others, and the target sees its own limit" {
    recurse=$TARGETS/recurse-for-tracing
    for where in main thread threads c11-thread lasting-thread handler enlarged; do
        echo $where
        traced 0 --stack 256K -- "$recurse" $where 200000
        traced 73 --stack 256K -- "$recurse" $where 400000
    done
    for where in main thread; do
        traced 73 --stack 256K -- "$recurse" $where 100000000
        assert_line --regexp "recursion: [0-9]+ turns"
    done
    traced 0 --stack 256K --action log -- "$recurse" main 400000
    assert_line "done"
    traced 0 --stack 256K -- sh -c 'sh -c "ulimit -s"'
    assert_output "$(ulimit -s)"
}

@test "a depth that can't be judged is refused by name" {
    traced 125 --stack 1M -- "$TARGETS/recurse-for-tracing" given-stack 1000
    assert_output --partial "stack depth is NOT limited"
    traced 125 --stack 1M -- "$TARGETS/go-decode" /dev/null
    assert_output --partial "leave --stack out"
    traced 125 --stack 1M -- env "$TARGETS/go-decode" /dev/null
    assert_output --regexp "stack depth is NOT limited.*Go"
}

@test "a crash has its stack, also in a child and in musl, and an overflow is told apart" {
    for build in "${PAGES_BUILDS[@]}"; do
        traced 0 -- sh -c '"$0" assert 1; true' "$build"
        assert_output --regexp "crash: SIGABRT.*in check_header.*in main"
    done
    traced 139 -- "$TARGETS/recurse-for-tracing" thread 100000000
    assert_line "SUMMARY: fuzzbudget: stack-overflow"
    traced 139 -- "$TARGETS/recurse-for-tracing" null 10
    assert_line "SUMMARY: fuzzbudget: SIGSEGV"
}

@test "streams, statuses and signals pass through" {
    traced 7 -- busybox sh -c 'cat; echo said >&2; exit 7' <<<heard
    assert_output $'heard\nsaid'
    traced 143 -- busybox sh -c 'kill $$'
    traced 127 -- ./missing
    printf '#!/missing\n' >script
    chmod +x script
    traced 127 -- ./script
    fuzzbudget run --trace --hang-after none -- busybox sh -c 'trap "exit 9" TERM; touch ready; while sleep 0.05; do :; done' &
    soon test -e ready
    kill $!
    wait $! || ended=$?
    assert_equal "$ended" 9
}

@test "a target that is stopped stays so until it is continued" {
    fuzzbudget run --trace -- busybox sh -c 'echo $$ >pid; kill -STOP $$; touch went' &
    soon test -s pid
    soon is_in_state tT "$(<pid)"
    sleep 0.3
    assert [ ! -e went ]
    soon sh -c 'kill -CONT "$(cat pid)"; test -e went'
    wait $!
}

@test "nothing is left running or stopped, whichever of us is killed" {
    family='setsid sleep 100 & echo $! >daemon; echo $$ >top; kill -STOP $$'
    for victim in command tracer; do
        rm -f top
        fuzzbudget run --trace -- busybox sh -c "$family" 2>errors &
        soon test -s top
        if [[ $victim == command ]]; then kill -9 $!; else kill -9 "$(pgrep -P $! budget-tracer)"; fi
        wait $! || ended=$?
        soon is_in_state XZ "$(<top)"
        soon is_in_state XZ "$(<daemon)"
    done
    assert_equal "$ended" 125
    grep -q "its tracer died" errors
    traced 0 -- busybox sh -c 'setsid sleep 100 & echo $! >daemon'
    assert_output --partial "running, which was killed"
    soon is_in_state XZ "$(<daemon)"
}

@test "where it can't trace, it exits 125 with the cause" {
    run -125 strace -f -o /dev/null fuzzbudget run --trace -- touch ran
    assert_output --partial "ptrace is forbidden here"
    cc -xc -o no-seccomp - -lseccomp <<'C'
#include <seccomp.h>
#include <unistd.h>
int main(int argc, char **argv) {
    scmp_filter_ctx filter = seccomp_init(SCMP_ACT_ALLOW);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(1), SCMP_SYS(seccomp), 0);
    seccomp_rule_add(filter, SCMP_ACT_ERRNO(1), SCMP_SYS(prctl), 1, SCMP_A0(SCMP_CMP_EQ, 22));
    return seccomp_load(filter) || execvp(argv[1], argv + 1);
}
C
    run -125 ./no-seccomp fuzzbudget run --trace -- touch ran
    assert_output --partial "no seccomp filter can be installed"
    assert [ ! -e ran ]
    traced 125 -- /usr/bin/chage --help
    assert_output --partial setgid
    traced 125 -- sh -c '/usr/bin/chage --help'
    assert_output --partial setgid
    traced 125 -- "$TARGETS/defects-asan"
    assert_output --partial "leave --trace out"
    traced 125 -- sh -c "$TARGETS/defects-asan"
    assert_output --partial "leave --trace out"
    traced 125 -- "$TARGETS/libfuzzer"
    traced 125 --gdb -- true
}
