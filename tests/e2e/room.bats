#!/usr/bin/env bats
# A target's writes are thrown away, with whatever means the kernel offers.
# shellcheck disable=SC2016,SC2317

load common

SCRIBBLE=$TARGETS/scribble
WITHOUT=$TARGETS/without

# Makes the user's files in home/, and goes to home/work.
furnish() {
    mkdir -p home/{work/sub,elsewhere,corpus}
    cd home/work || return
    echo above >../above
    echo settings >settings
    echo mine | tee notes sub/notes ../elsewhere/notes ../corpus/{a,b,c} >/dev/null
    before=$(listing)
}

listing() {
    find .. -type f -exec md5sum {} + -o -print | sort
}

# each_kernel FUNCTION: calls it with the words that start a command as it is, and as in Docker
each_kernel() {
    "$1" env
    "$1" "$WITHOUT" namespaces
}

@test "each execution starts from the user's files, and leaves them alone" {
    furnish
    check() {
        run -0 "$@" fuzzbudget replay -j1 ../corpus -- "$SCRIBBLE" @@ new notes sub/{new,notes} @@.out ../new
        assert_line "3 inputs: 3 ok, 0 findings"
        run -0 "$@" fuzzbudget replay ../corpus -- "$SCRIBBLE" /dev/stdin "$PWD"/{new,notes} ../elsewhere/{new,notes}
        assert_equal "$(listing)" "$before"
    }
    each_kernel check
}

@test "a target reads back what it has written, also in TMPDIR" {
    furnish
    check() {
        run -0 "$@" fuzzbudget replay ../corpus -- sh -c \
            'for to in new notes "$(mktemp)"; do cat "$1" "$1" >"$to"; [ "$(wc -c <"$to")" = 10 ] || kill -ABRT $$; done' sh @@
    }
    each_kernel check
}

@test "no command's target harms a file, or removes one" {
    furnish
    check() {
        local script=(-- sh -c 'cat "$1"; echo x >notes; echo x >"$0/notes"; rm -r sub "$0/../corpus/b"; :' "$PWD" @@)
        run -0 "$@" fuzzbudget calibrate ../corpus "${script[@]}"
        run -0 "$@" fuzzbudget probe --executions 200 ../corpus/a "${script[@]}"
        run -0 "$@" fuzzbudget triage --trace -o "$BATS_TEST_TMPDIR/out" ../corpus "${script[@]}"
        run "$@" fuzzbudget grow -o "$BATS_TEST_TMPDIR/grown" --duration 1s ../corpus "${script[@]}"
        assert_output --regexp "executions of [1-9][0-9]* pattern"
        assert_equal "$(listing)" "$before"
    }
    each_kernel check
}

@test "a file's mode and time are left alone" {
    furnish
    stamps=$(stat -c '%a %Y' notes ../elsewhere)
    check() {
        run -0 "$@" fuzzbudget replay ../corpus -- sh -c 'cat; chmod 700 "$@"; touch -d 2001-01-01 "$@"; :' sh "$PWD"/{notes,../elsewhere}
        assert_equal "$(stat -c '%a %Y' notes ../elsewhere)" "$stamps"
    }
    each_kernel check
}

@test "a target that gives up at a refused write is unjudged" {
    furnish
    run -125 "$WITHOUT" namespaces fuzzbudget replay ../corpus -- sh -c 'read -r line; cat notes >"$0"' ../elsewhere/new
    assert_output --partial "name the place with --writable"
    run -0 "$WITHOUT" namespaces fuzzbudget replay --writable ../elsewhere ../corpus -- sh -c 'read -r line; cat notes >"$0"' ../elsewhere/new
    run -0 "$WITHOUT" namespaces fuzzbudget replay ../corpus -- sh -c 'read -r line; cat notes >"$0"' "$PWD/new"
    assert [ ! -e new ]
}

@test "undoing a target's writes follows none of the links that it has made" {
    furnish
    check() {
        run -0 "$@" fuzzbudget replay -j1 ../corpus -- sh -c \
            'cat "$1"; echo x >sub/notes; rm -r sub; ln -s "$0/../elsewhere" sub
             cd "${1%/*}/.."; echo x >corpus/notes; mv corpus gone; ln -s "$0/../elsewhere" corpus; :' "$PWD" @@
        assert_equal "$(listing)" "$before"
    }
    each_kernel check
}

@test "the fuzzer's target litters nowhere, and its campaign is kept" {
    furnish
    check() {
        local out=$BATS_TEST_TMPDIR/out$#
        run -0 "$@" fuzzbudget fuzz -i ../corpus -o "$out" --duration 2s -- \
            sh -c 'read -r line <"$1"; echo x >notes; echo x >"$1.litter"; echo x >"$0/new"; :' "$PWD" @@
        assert [ -s "$out/campaign/default/fuzzer_stats" ]
        assert_equal "$(find "$out" -name '*.litter')" ""
        assert_equal "$(listing)" "$before"
    }
    each_kernel check
}

@test "--writable lets writes through to a file or a folder, but never to the input" {
    furnish
    check() {
        echo mine | tee notes sub/notes >/dev/null
        run -0 "$@" fuzzbudget replay --writable notes --writable sub --writable ../corpus ../corpus/a -- \
            "$SCRIBBLE" @@ notes sub/notes new
        assert_equal "$(cat notes sub/notes ../corpus/a | tr -d '\a')" " scribbled scribbledmine"
        assert [ ! -e new ]
    }
    each_kernel check
    run -125 fuzzbudget replay --writable missing ../corpus -- cat
    assert_output --partial "--writable takes a file or a folder that exists"
}

@test "an ordinary user's files are safe too" {
    place=$(mktemp -d /tmp/room.XXXXXX)
    cp "$OUT"/{fuzzbudget,libfuzzbudget.so} "$SCRIBBLE" "$WITHOUT" "$place"
    cd "$place"
    furnish
    as_user=()
    if ((EUID == 0)); then
        chown -R 65534:65534 "$place"
        as_user=(setpriv --reuid 65534 --regid 65534 --clear-groups)
    fi
    for kernel in env "$place/without namespaces"; do
        # shellcheck disable=SC2086
        run -0 "${as_user[@]}" env -u TMPDIR $kernel "$place/fuzzbudget" replay ../corpus -- "$place/scribble" @@ new notes "$PWD/sub/notes"
        assert_equal "$(listing)" "$before"
    done
    rm -r "$place"
}

@test "where the kernel offers nothing, there is a scratch folder, which is said once" {
    furnish
    run -0 "$WITHOUT" landlock fuzzbudget replay -q -j2 ../corpus -- "$SCRIBBLE" @@ new notes sub/notes @@.out
    assert_equal "$(grep -c "runs in a scratch folder" <<<"$output")" 1
    assert_equal "$(listing)" "$before"
}

@test "a defect has one place in any kind of room, also in a library beside the program" {
    echo 'void *malloc(unsigned long); int getchar(void); void *take(void) { return malloc(getchar() * 9000000L); }' >take.c
    echo '#include <stdio.h>
          void *take(void); int main(void) { return !take(); }' >main.c
    gcc -g -shared -fPIC -o libtake.so take.c
    gcc -g -o parser main.c ./libtake.so
    echo a >input
    check() {
        run -1 "$@" fuzzbudget replay input -- ./parser
        assert_line --regexp "place: +take \(take.c\+0\)$"
    }
    each_kernel check
}
