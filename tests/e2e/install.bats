#!/usr/bin/env bats
# Installing from a clone and from the package. The clone is gone before any test runs.

load common

setup_file() {
    cd "$BATS_FILE_TMPDIR" || return
    # The clone builds into its own folder, but the tests still need to find ours.
    local -x MAKEFLAGS='' BUILD=build
    mkdir origin
    tar -C "$ROOT" -c Makefile README.md preload link src include scripts tests docs | tar -C origin -x
    git -C origin init -q
    git -C origin add .
    git -C origin -c user.name=test -c user.email=test@localhost commit -qm test
    git clone -q "file://$PWD/origin" clone
    make -s -j2 -C clone install PREFIX="$PWD/prefix"
    make -s -C clone install DESTDIR="$PWD/staged root" PREFIX=/opt/fb
    find "staged root" ! -type d >staged
    make -s -C clone uninstall DESTDIR="$PWD/staged root" PREFIX=/opt/fb
    clone/scripts/package.sh
    mv clone/build/package .
    dpkg-deb -x package/*.deb unpacked
    rm -rf origin clone
}

@test "the main job runs from an installed clone, and from the package" {
    make_cases
    printf 'a\0' >seed
    for prefix in "$BATS_FILE_TMPDIR"/{prefix,unpacked/usr}; do
        run -71 "$prefix/bin/fuzzbudget" run -- xz -t "$CASES/xz_dict.bad.xz"
        LIB=$prefix/lib/libfuzzbudget.so run guarded xz -t "$CASES/xz_dict.bad.xz"
        assert_tripped bytes
        rm -rf out
        AFL_NO_AFFINITY=1 AFL_BENCH_UNTIL_CRASH=1 run -1 "$prefix/bin/fuzzbudget" fuzz -i seed -o out --duration 2m -- "$TARGETS/defects-afl" @@
        grep -q "$prefix/lib/fuzzbudget-mutator.so" out/logs/default.log
        grep -q Chart.js out/report.html
    done
}

@test "an installation and the package carry Chart.js's licence" {
    for prefix in "$BATS_FILE_TMPDIR"/{prefix,unpacked/usr}; do
        cmp /usr/share/doc/libjs-chart.js/copyright "$prefix/share/doc/fuzzbudget/copyright.chart.js"
    done
}

@test "pkg-config gives the flags and the preload, and the soname is versioned" {
    export PKG_CONFIG_PATH=$BATS_FILE_TMPDIR/prefix/lib/pkgconfig
    read -ra flags < <(pkg-config --cflags --libs fuzzbudget)
    cc -DFIXED -o unit "$ROOT/docs/examples/unit_test.c" "${flags[@]}" -lcmocka
    readelf -d unit | grep -F '[libfuzzbudget.so.0]'
    LD_PRELOAD=$(pkg-config --variable=preload fuzzbudget) ./unit
    assert_equal "fuzzbudget $(pkg-config --modversion fuzzbudget)" "$(fuzzbudget --version)"
}

@test "the CMake page's lines work from an installed clone, and from the package" {
    mkdir -p "my project/tests/corpus"
    cd "my project"
    printf 'g1' >tests/corpus/good
    echo FUZZBUDGET_BYTES=1M >parser.budget
    cat >CMakeLists.txt <<-END
	cmake_minimum_required(VERSION 3.15)
	project(parser C)
	add_executable(parser "$ROOT/tests/targets/defects.c")
	add_executable(unit_test "$ROOT/docs/examples/unit_test.c")
	target_compile_definitions(unit_test PRIVATE FIXED)
	target_link_libraries(unit_test PRIVATE cmocka)
	$(sed -n '/^    find_package/,/^$/p' "$ROOT/docs/gating.md")
	END
    for prefix in "$BATS_FILE_TMPDIR"/{prefix,unpacked/usr}; do
        rm -rf build tests/corpus/bad
        cmake -B build "-DCMAKE_PREFIX_PATH=$prefix"
        cmake --build build
        build/unit_test
        run -0 ctest --test-dir build --no-tests=error
        printf 'a1' >tests/corpus/bad
        run ctest --test-dir build --output-on-failure
        assert_failure
        assert_line --regexp "allocation +tests/corpus/bad"
        refute_output --partial corpus/good
    done
    echo 'fuzzbudget_add_replay_test(NAME b INPUTS . COMMAND sh -c "cat; true")' >>CMakeLists.txt
    run ! cmake -B build
    assert_output --partial "can't hold the argument"
    sed -i '$d; s/fuzzbudget 0.2/fuzzbudget 99/' CMakeLists.txt
    run ! cmake -B build
}

@test "the workflow's commands install it, replay the corpus and find a blow-up" {
    mkdir -p fuzzbudget tests/corpus
    tar -C "$ROOT" -c Makefile README.md preload link src include scripts tests docs | tar -C fuzzbudget -x
    cp "$ROOT/tests/targets/defects.c" parser.c
    cp "$ROOT/tests/targets/target.h" .
    printf 'a\0' >tests/corpus/good
    echo FUZZBUDGET_BYTES=1M >parser.budget
    : >known-defects
    unset MAKEFLAGS BUILD
    export RUNNER_TEMP=$PWD GITHUB_PATH=$PWD/path FUZZ_FOR=2m AFL_NO_AFFINITY=1 AFL_BENCH_UNTIL_CRASH=1
    step() {
        /usr/bin/python3 -c 'import sys, yaml
steps = yaml.safe_load(sys.stdin)["jobs"]["budget"]["steps"]
print(*[step["run"] for step in steps if step.get("name") == sys.argv[1]] or ["false"])' \
            "$1" <"$ROOT/docs/examples/workflow.yml" >step.sh
        PATH=$(cat path 2>/dev/null):/usr/bin:/bin sh -e step.sh
    }
    step "Install fuzzbudget"
    step "Build the parser"
    step "Replay the corpus"
    run -1 step Hunt
    assert_output --partial allocation-budget-exceeded
    step "Pack the results"
    tar -tf results.tar.gz replay.xml campaign/report.html
}

@test "DESTDIR holds everything, and uninstall removes it" {
    grep -q '^staged root/opt/fb/share/man/man3/fuzzbudget.3$' "$BATS_FILE_TMPDIR/staged"
    assert_equal "$(find "$BATS_FILE_TMPDIR/staged root" ! -type d)" ""
}

@test "the man pages have every command and function" {
    run -0 man -M "$BATS_FILE_TMPDIR/prefix/share/man" 1 fuzzbudget
    for word in $(fuzzbudget --help | sed -n 's/^  \([a-z]*\)  .*/\1/p'); do
        assert_output --partial "Usage: fuzzbudget $word"
    done
    assert_output --partial "bytes-per-byte=SIZE"
    run -0 man -M "$BATS_FILE_TMPDIR/prefix/share/man" 3 fuzzbudget
    for word in $(nm -D --defined-only "$LIB" | grep -o 'fuzzbudget_.*'); do
        assert_output --partial "$word("
    done
}

@test "bash completes commands, flags and choices" {
    # shellcheck source=scripts/packaging/completion.bash
    source "$BATS_FILE_TMPDIR/prefix/share/bash-completion/completions/fuzzbudget"
    completed() {
        COMP_WORDS=(fuzzbudget "$@") COMP_CWORD=$#
        _fuzzbudget fuzzbudget "${COMP_WORDS[-1]}" "${COMP_WORDS[-2]}"
        echo "${COMPREPLY[*]}"
    }
    assert_equal "$(completed re)" "replay report"
    assert_equal "$(completed replay --tw)" --twice
    assert_equal "$(completed run --clock w)" wall
}

@test "the package names its dependencies, and the tarball builds the preload with only cc and make" {
    run dpkg-deb -f "$BATS_FILE_TMPDIR"/package/*.deb Depends
    assert_output --regexp "libc6 .*libelf1.*libjansson4.*zlib1g"
    tar -xf "$BATS_FILE_TMPDIR"/package/*.tar.gz --strip-components=1
    mkdir tools
    for tool in make cc as ld mkdir ln; do
        ln -s "$(command -v $tool)" tools
    done
    run -0 env -i PATH="$PWD/tools" make -s -j2 preload
    assert_output ""
    LIB=$PWD/build/libfuzzbudget.so run guarded "$TARGETS/behave" bytes
    assert_tripped bytes
}
