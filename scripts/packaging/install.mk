# Installing, and the files that only an installation has.

VERSION = $(shell sed -n 's/.*FUZZBUDGET_RELEASE "\(.*\)"/\1/p' preload/core/version.h)
ROOT = $(DESTDIR)$(PREFIX)
LIBRARY = libfuzzbudget.so.$(VERSION)
MAN_PAGES := $(BUILD)/man/fuzzbudget.1 $(BUILD)/man/fuzzbudget.3
CMAKE_FILES := fuzzbudget-config.cmake fuzzbudget-config-version.cmake
INSTALLED = bin/fuzzbudget bin/fuzzbudget-slurm include/fuzzbudget.h \
    $(addprefix $(LIB)/,$(LIBRARY) $(SONAME) libfuzzbudget.so fuzzbudget-mutator.so fuzzbudget-link.o \
        pkgconfig/fuzzbudget.pc) \
    $(CMAKE_FILES:%=$(LIB)/cmake/fuzzbudget/%) \
    share/man/man1/fuzzbudget.1 share/man/man3/fuzzbudget.3 share/bash-completion/completions/fuzzbudget

.PHONY: version install install-preload uninstall
version:
	@echo $(VERSION)

$(BUILD)/man/%: docs/man/%.scd scripts/packaging/man.sh $(BUILD)/fuzzbudget include/fuzzbudget.h
	@mkdir -p $(@D)
	scripts/packaging/man.sh $< $(BUILD)/fuzzbudget >$@

install-preload: preload
	install -D -m 644 $(BUILD)/libfuzzbudget.so "$(ROOT)/$(LIB)/$(LIBRARY)"
	ln -sf $(LIBRARY) "$(ROOT)/$(LIB)/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)/$(LIB)/libfuzzbudget.so"
	install -D -m 644 -t "$(ROOT)/include" include/fuzzbudget.h
	install -d "$(ROOT)/$(LIB)/pkgconfig"
	(echo 'prefix=$(PREFIX)'; sed 's|@LIB@|$(LIB)|; s|@VERSION@|$(VERSION)|' scripts/packaging/fuzzbudget.pc.in) \
	    | install -m 644 /dev/stdin "$(ROOT)/$(LIB)/pkgconfig/fuzzbudget.pc"

install: all $(MAN_PAGES) install-preload
	install -D -t "$(ROOT)/bin" $(BUILD)/fuzzbudget scripts/fuzzbudget-slurm
	install -m 644 -t "$(ROOT)/$(LIB)" $(BUILD)/fuzzbudget-mutator.so $(BUILD)/fuzzbudget-link.o
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(BUILD)/man/fuzzbudget.1
	install -D -m 644 -t "$(ROOT)/share/man/man3" $(BUILD)/man/fuzzbudget.3
	install -D -m 644 scripts/packaging/completion.bash "$(ROOT)/share/bash-completion/completions/fuzzbudget"
	for name in $(CMAKE_FILES); do \
	    sed "s|@LIB@|$(LIB)|; s|@VERSION@|$(VERSION)|; s|@UP@|$$(realpath -ms --relative-to=/$(LIB)/cmake/fuzzbudget /)|" \
	        scripts/packaging/$$name.in | install -D -m 644 /dev/stdin "$(ROOT)/$(LIB)/cmake/fuzzbudget/$$name" || exit; done
	install -D -m 644 $(CHART_JS_LICENCE) "$(ROOT)/share/doc/fuzzbudget/copyright.chart.js"
	for page in README.md docs/*.* docs/examples/*; do \
	    install -D -m 644 $$page "$(ROOT)/share/doc/fuzzbudget/$$page" || exit; done

uninstall:
	rm -f $(foreach file,$(INSTALLED),"$(ROOT)/$(file)")
	rm -rf "$(ROOT)/share/doc/fuzzbudget"
