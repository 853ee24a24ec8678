# make          the library, the command line and the mutator, in build/
# make preload  the library alone, which needs only a C compiler; PLAIN=1 leaves out api/ and hunt/
# make link     fuzzbudget-link.o, which puts the library into a harness; it needs objcopy too
# make install  under PREFIX, and DESTDIR; also install-preload and uninstall
# make test     all tests; scripts/test.sh installs what they need first
# make bench    the benchmarks of docs/performance.md
# make lint     the linters, and the check of the preload's imports and exports
#
# CC, CFLAGS and LDFLAGS are honoured. WERROR=1 makes warnings fatal. BUILD moves the output.

BUILD ?= build
CFLAGS ?= -O2 -g
PREFIX ?= /usr/local
# Under PREFIX. The command line is built to look there.
LIB ?= lib

WARNINGS := -Wall -Wextra -Wshadow -Wconversion -Wno-sign-conversion -Wstrict-prototypes \
    -Wmissing-prototypes -Wformat=2 $(if $(WERROR),-Werror)
SONAME := libfuzzbudget.so.0
LANGUAGE := -std=gnu11 -D_GNU_SOURCE

.PHONY: all preload link test test-programs bench lint clean
.DELETE_ON_ERROR:
all: preload link $(BUILD)/fuzzbudget $(BUILD)/fuzzbudget-mutator.so

# ---- The preload

# It takes no other flag of CFLAGS or LDFLAGS, so that a sanitizer meant for a target never gets into it,
# and for the same reason no afl-cc. PRELOAD_ARCH picks another machine, as CFLAGS may.
PRELOAD_CC ?= $(if $(findstring afl-,$(CC)),cc,$(CC))
PRELOAD_ARCH ?= $(filter -m32 -m64 --target=%,$(CFLAGS))
# -Os: starting costs by the page, and the fast path is the same.
# -fno-builtin: gcc would turn a wrapper into a call of itself.
# -fno-stack-clash-protection: sys/exclusive.c moves the stack pointer with alloca.
# Frame pointers: ASan's fast unwinder has to get through the realloc hook.
PRELOAD_CFLAGS := $(PRELOAD_ARCH) $(LANGUAGE) $(WARNINGS) -iquote preload -Os -g -fPIC -fvisibility=hidden \
    -fno-builtin -fno-plt -fno-stack-protector -fno-stack-clash-protection -U_FORTIFY_SOURCE \
    -fasynchronous-unwind-tables -fno-omit-frame-pointer -ffunction-sections -fdata-sections
PRELOAD_LDFLAGS := $(PRELOAD_ARCH) -shared -static-libgcc -Wl,-z,defs,-z,now,-z,relro,-z,nodelete \
    -Wl,-z,noseparate-code,--gc-sections,--sort-section=name,--version-script=preload/exports.map \
    -Wl,-T,preload/layout.ld
# Before glibc 2.34 these are libraries of their own.
PRELOAD_LIBS := -Wl,--as-needed -ldl -lpthread

CORE_SOURCES := $(wildcard preload/core/*.c)
PRELOAD_FOLDERS := . core sys process report budget engines engines/afl hooks $(if $(PLAIN),,api scripts hunt)
PRELOAD_OBJECTS := $(patsubst %.c,$(BUILD)/obj/%.o,\
    $(subst /./,/,$(wildcard $(PRELOAD_FOLDERS:%=preload/%/*.c))))

# These run in every measured call and every iteration.
$(patsubst %,$(BUILD)/obj/preload/%.o,sys/kernel process/state budget/meter \
    budget/quick engines/calls engines/libfuzzer): PRELOAD_CFLAGS += -O2

preload: $(BUILD)/libfuzzbudget.so $(BUILD)/$(SONAME)

$(BUILD)/$(SONAME): $(BUILD)/libfuzzbudget.so
	ln -sf $(<F) $@

$(BUILD)/libfuzzbudget.so: $(PRELOAD_OBJECTS) preload/exports.map preload/layout.ld
	$(PRELOAD_CC) $(PRELOAD_LDFLAGS) -Wl,-soname,$(SONAME) -o $@ $(PRELOAD_OBJECTS) $(PRELOAD_LIBS)

$(BUILD)/obj/preload/%.o: preload/%.c Makefile
	@mkdir -p $(@D)
	$(PRELOAD_CC) $(PRELOAD_CFLAGS) -MMD -MP -c -o $@ $<

# ---- The object that carries the preload into a program

link: $(BUILD)/fuzzbudget-link.o

# Without its debug information, and with the top bit of each byte flipped: see link/start.c.
$(BUILD)/obj/link/image: $(BUILD)/libfuzzbudget.so
	@mkdir -p $(@D)
	objcopy --strip-debug $< $@.so
	LC_ALL=C tr '\000-\377' '\200-\377\000-\177' <$@.so >$@

$(BUILD)/fuzzbudget-link.o: preload/link/start.c $(BUILD)/obj/link/image
	$(PRELOAD_CC) $(PRELOAD_ARCH) $(LANGUAGE) $(WARNINGS) -iquote preload -Os -fPIC -U_FORTIFY_SOURCE \
	    -DLIBRARY_IMAGE='"$(BUILD)/obj/link/image"' -c -o $@ $<

# ---- Code that runs outside the target

HOST_SOURCES := $(filter-out src/probe/mutator.c,$(wildcard src/*/*.c)) $(CORE_SOURCES)
HOST_OBJECTS := $(patsubst %.c,$(BUILD)/obj/host/%.o,$(HOST_SOURCES))
HOST_LIBS := -ljansson -lcsv -lelf -ldw -lseccomp -lZydis -lz -lm -pthread
PLACES = -DCHART_JS='"$(CHART_JS)"' -DCHART_JS_LICENCE='"$(CHART_JS_LICENCE)"' \
    -DLIBRARY_FROM_BINARY='"../$(LIB)"'

$(BUILD)/fuzzbudget: $(BUILD)/obj/host/src/main.o $(HOST_OBJECTS)
	$(CC) $(CFLAGS) $(LDFLAGS) -o $@ $^ $(HOST_LIBS)

# The report's scripts and styles are embedded in the program. Chart.js's licence asks that its
# notice go with every copy, so that is embedded too.
CHART_JS ?= /usr/share/javascript/chart.js/chart.min.js
CHART_JS_LICENCE ?= /usr/share/doc/libjs-chart.js/copyright
$(BUILD)/obj/host/src/report/html.o: $(CHART_JS) $(CHART_JS_LICENCE) src/report/page.js src/report/page.css
$(CHART_JS) $(CHART_JS_LICENCE):
	@echo "$@ is missing: install libjs-chart.js, or set CHART_JS and CHART_JS_LICENCE" >&2; false

$(BUILD)/obj/host/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LANGUAGE) $(WARNINGS) -Isrc -Ipreload $(PLACES) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c -o $@ $<

# ---- The mutator, which runs inside afl-fuzz and so takes no sanitizer either

MUTATOR_OBJECTS := $(patsubst %.c,$(BUILD)/obj/mutator/%.o,\
    $(wildcard src/probe/*.c) $(filter-out %/json.c %/table.c,$(wildcard src/base/*.c)) $(CORE_SOURCES))

$(BUILD)/fuzzbudget-mutator.so: $(MUTATOR_OBJECTS)
	$(PRELOAD_CC) -shared -Wl,-z,defs,-z,now,-z,relro,--gc-sections -o $@ $^ -lz -lm -pthread

$(BUILD)/obj/mutator/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(PRELOAD_CC) $(LANGUAGE) $(WARNINGS) -Isrc -Ipreload $(PLACES) -O2 -g -fPIC -fvisibility=hidden \
	    -ffunction-sections -MMD -MP -c -o $@ $<

include scripts/packaging/install.mk
include tests/tests.mk

lint: all
	scripts/lint.sh

clean:
	rm -rf $(BUILD)

-include $(wildcard $(addprefix $(BUILD)/obj/,*/*.d */*/*.d */*/*/*.d */*/*/*/*.d))
