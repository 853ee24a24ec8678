# The programs that the tests and benchmarks run, and the targets that run them.

TARGETS := $(BUILD)/targets
TARGET_HEADERS := $(wildcard tests/targets/*.h)
TARGET_FLAGS := -D_GNU_SOURCE -O1 -g -Wall -Wextra -rdynamic -pthread -Wl,-z,now

# $(call target,NAME,SOURCE,COMPILER AND FLAGS,GROUP[,LIBRARIES])
define target
$(4) += $(TARGETS)/$(1)
$(TARGETS)/$(1): tests/targets/$(2) $(TARGET_HEADERS)
	@mkdir -p $$(@D)
	$(3) -o $$@ $$< $(5)
endef
plain = $(eval $(call target,$(1),$(2),$(3) $(TARGET_FLAGS),$(4),-ldl $(5)))
# No -rdynamic here: these show what afl-cc itself exports.
afl = $(eval $(call target,$(1),$(2),AFL_QUIET=1 $(3) -D_GNU_SOURCE -O1 -g -pthread,AFL_TARGETS,$(4)))

$(call plain,allocate,allocate.c,$(CC) $(PRELOAD_ARCH),BASIC_TARGETS)
$(call plain,behave,behave.c,$(CC) $(PRELOAD_ARCH),BASIC_TARGETS)
$(call plain,own-malloc,own_malloc.c,$(CC) $(PRELOAD_ARCH) -fno-builtin,BASIC_TARGETS)
$(call plain,writer,writer.c,$(CC) $(PRELOAD_ARCH),BASIC_TARGETS)
$(call plain,recurse,recurse.c,$(CC) $(PRELOAD_ARCH),BASIC_TARGETS)

$(call plain,allocate-no-pie,allocate.c,$(CC) -no-pie -fno-pie,HOST_TARGETS)
$(call plain,behave-static,misbehave.c,$(CC) -static,HOST_TARGETS)
$(call plain,behave-musl,misbehave.c,musl-gcc,HOST_TARGETS)
$(foreach name,writer recurse defects fields growing,\
    $(call plain,$(name)-for-tracing,$(name).c,$(CC) -static,HOST_TARGETS,-lz))
$(call plain,pages,pages.c,$(CC),HOST_TARGETS)
$(call plain,pages-static,pages.c,$(CC) -static,HOST_TARGETS)
$(call plain,pages-stripped,pages.c,$(CC) -static -s,HOST_TARGETS)
$(call plain,pages-musl,pages.c,musl-gcc,HOST_TARGETS)
$(eval $(call target,pages-musl-static,pages.c,musl-gcc -D_GNU_SOURCE -O2 -g -static,HOST_TARGETS))
$(eval $(call target,vector-static,vector.rs,MAKEFLAGS= rustc -C target-feature=+crt-static,HOST_TARGETS))
GO_BUILD := GOCACHE=$(abspath $(BUILD))/obj/go GO111MODULE=off go build
$(eval $(call target,go-decode,decode.go,CGO_ENABLED=0 $(GO_BUILD),HOST_TARGETS))
$(eval $(call target,go-stripped,decode.go,CGO_ENABLED=0 $(GO_BUILD) -ldflags='-s -w',HOST_TARGETS))
$(eval $(call target,go-external,decode.go,CGO_ENABLED=1 $(GO_BUILD) -ldflags=-linkmode=external,HOST_TARGETS))
$(call plain,culprit,culprit.cc,g++ -std=c++17,HOST_TARGETS)
$(call plain,routes,routes.cc,g++ -std=c++17,HOST_TARGETS,-O2)
$(call plain,openmp,openmp.c,gcc -fopenmp,HOST_TARGETS)
$(call plain,small-runtime,small_runtime.c,gcc,HOST_TARGETS)
$(call plain,host,host.c,$(CC),HOST_TARGETS)
$(call plain,cxx,cxx.cc,g++ -std=c++17,HOST_TARGETS)
$(call plain,cxx-plugin.so,cxx.cc,g++ -std=c++17 -shared -fPIC,HOST_TARGETS)
$(call plain,cxx-gcc-asan,cxx.cc,g++ -std=c++17 -fsanitize=address,HOST_TARGETS)
$(call plain,cxx-clang-asan,cxx.cc,clang++ -std=c++17 -fsanitize=address,HOST_TARGETS)
$(foreach compiler,gcc clang,$(foreach name,allocate memory_error,\
    $(call plain,$(name)-$(compiler)-asan,$(name).c,$(compiler) -fsanitize=address,HOST_TARGETS)))
$(eval $(call target,vector,vector.rs,MAKEFLAGS= rustc,HOST_TARGETS))
$(eval $(call target,recurse-rust,recurse.rs,MAKEFLAGS= rustc,HOST_TARGETS))
$(foreach compiler,gcc clang,$(foreach kind,address thread,\
    $(call plain,recurse-$(compiler)-$(kind),recurse.c,$(compiler) -fsanitize=$(kind),HOST_TARGETS)))
$(call plain,md-html,md_html.c,$(CC),HOST_TARGETS,-lmd4c-html)
$(call plain,load-cbor,load_cbor.c,$(CC),HOST_TARGETS,-lcbor)
image = $(eval $(call target,image-$(1),load_image.c,$(2) -g,HOST_TARGETS,-lm))
$(call image,gcc-O0,gcc -O0)
$(call image,gcc-O2,gcc -O2)
$(call image,clang-asan,clang -O1 -fsanitize=address)
$(call plain,slow-locks.so,slow_locks.c,$(CC) -shared -fPIC,HOST_TARGETS)
$(call plain,starts,starts.c,$(CC),HOST_TARGETS)
$(call plain,scribble,scribble.c,$(CC),HOST_TARGETS)
$(call plain,without,without.c,$(CC),HOST_TARGETS)
$(call plain,growing,growing.c,$(CC),HOST_TARGETS)
$(call plain,words,words.c,gcc,HOST_TARGETS,-O2)
$(call plain,words-asan,words.c,gcc -fsanitize=address,HOST_TARGETS)
# Valgrind 3.19 gives up on clang's DWARF 5 once there are two compilation units.
$(call plain,words-clang,words.c,clang -O0 -gdwarf-5,HOST_TARGETS,-O0 tests/targets/slow_locks.c)
$(call plain,json-parse,json_parse.cc,g++ -std=c++14,HOST_TARGETS)

$(call plain,defects,defects.c,$(CC),HOST_TARGETS)
$(call plain,defects-stripped,defects.c,$(CC) -s -fvisibility=hidden,HOST_TARGETS)
$(foreach level,-O0 -O2,$(call plain,defects$(level),defects.c,$(CC),HOST_TARGETS,$(level)))
$(foreach compiler,gcc clang,$(foreach level,-O0 -O2,$(foreach symbols,-g -s,$(eval $(call target,near-$(compiler)$(level)$(symbols),near_defects.c,\
    $(compiler) -D_GNU_SOURCE $(level) $(symbols),HOST_TARGETS)))))
$(foreach linker,bfd lld,$(call plain,stub-$(linker),stub.c,\
    clang -fuse-ld=$(linker) -no-pie -fno-pie -fno-builtin -z norelro,HOST_TARGETS))
$(call plain,defects-asan,defects.c,clang -fsanitize=address,HOST_TARGETS)
$(call plain,defects-coverage,defects.c,clang -fprofile-instr-generate -fcoverage-mapping,HOST_TARGETS)
$(call plain,gesture-mutator.so,gesture_mutator.c,$(CC) -shared -fPIC,HOST_TARGETS)
$(call plain,fields,fields.c,$(CC),HOST_TARGETS,-lz)
$(call plain,nested,nested.c,$(CC),HOST_TARGETS)
$(call afl,defects-afl,defects.c,afl-clang-fast)
$(call afl,gestures,gestures.c,afl-clang-fast)
$(call afl,growing-afl,growing.c,afl-clang-fast)
$(call afl,growing-loop,growing.c,afl-clang-fast -DLOOP)
$(call afl,growing-driver,growing.c,afl-clang-fast -DDRIVER -fsanitize=fuzzer)

LINK_API := -Iinclude -L$(BUILD) -Wl,-rpath,$(abspath $(BUILD)) -lfuzzbudget -lcmocka
api = $(eval $(call target,api-$(1),$(2),$(3) $(TARGET_FLAGS),API_TARGETS,$(LINK_API)))
$(call api,contract,api_contract.c,$(CC))
$(call api,contract-no-pie,api_contract.c,$(CC) -no-pie -fno-pie)
$(foreach compiler,gcc clang,\
    $(call api,contract-$(compiler)-asan,api_contract.c,$(compiler) -fsanitize=address))
$(call api,calls,api_calls.c,$(CC))
$(call api,calls-asan,api_calls.c,clang -fsanitize=address)
$(call api,cxx,api.cc,g++ -std=c++17)
$(API_TARGETS): include/fuzzbudget.h | $(BUILD)/$(SONAME)

$(call afl,forkserver,harness.c,afl-clang-fast)
$(call afl,forkserver-deferred,harness.c,afl-clang-fast -DDEFERRED)
$(call afl,loop-file,harness.c,afl-clang-fast -DLOOP)
$(call afl,loop-shared,harness.c,afl-clang-fast -DLOOP -DSHARED)
$(call afl,loop-deferred,harness.c,afl-clang-fast -DLOOP -DSHARED -DDEFERRED)
$(call afl,loop-lto,harness.c,afl-clang-lto -DLOOP -DSHARED)
$(call afl,loop-classic,harness.c,AFL_LLVM_INSTRUMENT=CLASSIC afl-clang-fast -DLOOP -DSHARED)
$(call afl,loop-cmplog,harness.c,AFL_LLVM_CMPLOG=1 afl-clang-fast -DLOOP -DSHARED)
$(call afl,loop-asan,harness.c,AFL_USE_ASAN=1 afl-clang-fast -DLOOP -DSHARED)
$(call afl,loop-selective,harness.c,afl-clang-fast -DLOOP -DSHARED -DSELECTIVE)
$(call afl,loop-own-raise,harness.c,afl-clang-fast -DLOOP -DSHARED -DOWN_RAISE)
HIDE_SYMBOLS := -Wl,--version-script=tests/targets/hide.map
$(call afl,loop-unexported,harness.c,afl-clang-fast -DLOOP -DSHARED,$(HIDE_SYMBOLS))
$(call afl,loop-hidden,harness.c,afl-clang-fast -DLOOP -DSHARED,$(HIDE_SYMBOLS) -s)
$(call afl,forkserver-hidden,harness.c,afl-clang-fast,$(HIDE_SYMBOLS) -s)
$(call afl,driver,driver.c,afl-clang-fast -fsanitize=fuzzer)
$(call afl,volume,../bench/subjects.c,afl-clang-fast -fsanitize=fuzzer -DVOLUME)
$(call plain,uninstrumented,harness.c,$(CC),AFL_TARGETS)
$(call plain,emulator.so,emulator.c,$(CC) -shared -fPIC,AFL_TARGETS)
RUST_COVERAGE := -C passes=sancov-module -C llvm-args=-sanitizer-coverage-level=3 \
    -C llvm-args=-sanitizer-coverage-trace-pc-guard -C link-arg=/usr/lib/afl/afl-compiler-rt.o
$(eval $(call target,afl-rs,afl_rs.rs,MAKEFLAGS= rustc -O $(RUST_COVERAGE),HOST_TARGETS))

# No -rdynamic here either.
libfuzzer = $(eval $(call target,libfuzzer$(1),$(2),clang -D_GNU_SOURCE -O1 -g $(3),LIBFUZZER_TARGETS,$(4)))
$(call libfuzzer,,fuzz_target.c,-fsanitize=fuzzer)
$(call libfuzzer,-stripped,fuzz_target.c,-fsanitize=fuzzer -s -no-pie -fno-pie -fuse-ld=lld)
$(foreach kind,address undefined memory,\
    $(call libfuzzer,-$(kind),fuzz_target.c,-fsanitize=fuzzer -fsanitize=$(kind)))
$(call libfuzzer,-starts,starts.c,-fsanitize=fuzzer -DHARNESS)
$(call libfuzzer,-mutator,fuzz_target.c,-fsanitize=fuzzer -DMUTATOR)
$(call libfuzzer,-growing,growing.c,-fsanitize=fuzzer -DDRIVER)
$(call plain,honggfuzz-asan,fuzz_target.c,clang -fsanitize=address,HOST_TARGETS,tests/targets/honggfuzz_main.c)
$(call plain,honggfuzz-harness,fuzz_target.c,$(CC),HOST_TARGETS,tests/targets/honggfuzz_main.c)

# ---- Unit tests: one program for each file, linked with the code that does no hooking

UNIT_TESTS := $(patsubst tests/unit/%.c,$(BUILD)/unit/%,$(wildcard tests/unit/*.c))

# Parts of the preload. A test stands in for whatever else they call.
parts = $(1:%=$(BUILD)/obj/host/preload/%.o)
KERNEL_PARTS := sys/kernel sys/seccomp sys/next sys/module
$(BUILD)/unit/afl_futex: $(call parts,engines/afl/futex $(KERNEL_PARTS))
$(BUILD)/unit/state: $(call parts,process/state)
$(BUILD)/unit/meter: $(call parts,budget/meter process/state process/engine)

$(BUILD)/unit/%: $(BUILD)/obj/host/tests/unit/%.o $(HOST_OBJECTS)
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ -lcmocka $(HOST_LIBS)

$(BUILD)/own-readers: $(BUILD)/obj/host/tests/targets/own_readers.o $(HOST_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(HOST_LIBS)

.SECONDARY:
.PHONY: basic-targets afl-targets libfuzzer-targets unit-tests
basic-targets: preload $(BASIC_TARGETS)
afl-targets: preload $(AFL_TARGETS)
libfuzzer-targets: preload link $(LIBFUZZER_TARGETS)
unit-tests: $(UNIT_TESTS)
test-programs: all basic-targets afl-targets libfuzzer-targets unit-tests $(HOST_TARGETS) $(API_TARGETS)

test: test-programs
	BUILD=$(BUILD) scripts/run-tests.sh $(UNIT_TESTS) tests/e2e/*.bats

bench: all
	BUILD=$(BUILD) tests/bench/library.py
	BUILD=$(BUILD) tests/bench/commands.py
	BUILD=$(BUILD) tests/bench/libfuzzer.py
	BUILD=$(BUILD) tests/bench/tracing.py
