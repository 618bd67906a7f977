# Builds and installs the native library. packaging/dist overrides CARGO, TARGET and PLATFORM to cross-compile.

VERSION := $(shell sed -n 's/^version = "\(.*\)"/\1/p' Cargo.toml)
# Raise this when a program linked to the last release could no longer run.
ABI := 0
LIBDIR ?= $(PREFIX)/lib
INCLUDEDIR ?= $(PREFIX)/include

SYSTEM := $(shell uname -s | tr A-Z a-z)
# The name by which the jar's loader looks for this platform's library.
PLATFORM := $(SYSTEM)$(if $(findstring musl,$(shell $(CC) -dumpmachine)),-musl)-$(subst arm64,aarch64,$(shell uname -m))
NATIVES := target/natives
TARGET :=
OUT := target$(addprefix /,$(basename $(basename $(TARGET))))/release

ifeq ($(SYSTEM),darwin)
SHARED := $(OUT)/libseqlattice.dylib
SONAME := libseqlattice.$(ABI).dylib
REAL_NAME := libseqlattice.$(VERSION).dylib
RUSTC_FLAGS := -C link-arg=-Wl,-install_name,@rpath/$(SONAME)
else
SHARED := $(OUT)/libseqlattice.so
SONAME := libseqlattice.so.$(ABI)
REAL_NAME := libseqlattice.so.$(VERSION)
RUSTC_FLAGS := -C link-arg=-Wl,-soname,$(SONAME)
endif
STATIC := $(OUT)/libseqlattice.a

# Rust links musl statically unless told otherwise, and then refuses to make a shared library.
ifneq ($(findstring musl,$(PLATFORM)),)
export RUSTFLAGS += -C target-feature=-crt-static
endif

.PHONY: version natives install uninstall

version:
	@echo $(VERSION)

# A stamp, so that `sudo make install` needs no Cargo. It is out of date if Cargo alone has rebuilt the library.
# The Rust crate type is left out because it would turn link-time optimisation off.
# Unrolling loops of unknown length would add 100 KB, and no speed.
LIBRARY := $(OUT)/libseqlattice.stamp
$(LIBRARY): Cargo.toml Cargo.lock build.rs packaging/library.mk $(shell find src) $(wildcard $(SHARED))
	$(CARGO) rustc --release --lib --features jni --crate-type cdylib,staticlib --target-dir target \
		$(addprefix --target ,$(TARGET)) -- -C strip=symbols -C llvm-args=-unroll-runtime=false $(RUSTC_FLAGS)
	ln -sf $(notdir $(SHARED)) $(OUT)/$(SONAME)
	touch $@

natives: $(LIBRARY)
	mkdir -p $(NATIVES)/$(PLATFORM)
	cp -p $(SHARED) $(NATIVES)/$(PLATFORM)/

FILL := sed -e 's|@VERSION@|$(VERSION)|' -e 's|@SONAME@|$(SONAME)|' -e 's|@REAL_NAME@|$(REAL_NAME)|' \
	-e 's|@LIBDIR@|$(LIBDIR)|' -e 's|@INCLUDEDIR@|$(INCLUDEDIR)|' -e 's|@PREFIX@|$(PREFIX)|'
LIB := "$(DESTDIR)$(LIBDIR)"

install: $(LIBRARY)
	install -d "$(DESTDIR)$(INCLUDEDIR)" $(LIB) $(LIB)/pkgconfig $(LIB)/cmake/seqlattice
	install -m 644 include/seqlattice.h "$(DESTDIR)$(INCLUDEDIR)"
	install -m 644 $(STATIC) $(LIB)
	install -m 755 $(SHARED) $(LIB)/$(REAL_NAME)
	ln -sf $(REAL_NAME) $(LIB)/$(SONAME)
	ln -sf $(SONAME) $(LIB)/$(notdir $(SHARED))
	umask 022; $(FILL) -e '/^prefix=/!s|=$(PREFIX)/|=$${prefix}/|' -e '/^prefix=/s| |\\ |g' packaging/seqlattice.pc.in \
		>$(LIB)/pkgconfig/seqlattice.pc
	umask 022; for name in seqlattice-config seqlattice-config-version; do \
		$(FILL) packaging/$$name.cmake.in >$(LIB)/cmake/seqlattice/$$name.cmake; done

uninstall:
	rm -f "$(DESTDIR)$(INCLUDEDIR)/seqlattice.h" \
		$(addprefix $(LIB)/,$(notdir $(STATIC) $(SHARED)) $(SONAME) $(REAL_NAME) pkgconfig/seqlattice.pc)
	rm -rf $(LIB)/cmake/seqlattice
