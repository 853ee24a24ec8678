#!/usr/bin/env bash
# Builds a .deb, and a source tarball of the last commit, in build/package.
set -euo pipefail
cd "$(dirname "$0")/.."
umask 022

scripts/deps.sh package
version=$(make -s version)
out=$PWD/build/package
root=$out/debian/fuzzbudget
rm -rf "$out"
make -s -j"$(nproc)" install DESTDIR="$root" PREFIX=/usr
strip --strip-debug "$root"/usr/bin/fuzzbudget "$root"/usr/lib/{*.so.*.*,*-mutator.so}
gzip -9n "$root"/usr/share/man/man?/*

mkdir "$root/DEBIAN"
touch "$out/debian/control"
depends=$(cd "$out" && dpkg-shlibdeps -O "$root"/usr/bin/fuzzbudget "$root"/usr/lib/{*.so.*.*,*-mutator.so})
echo "activate-noawait ldconfig" >"$root/DEBIAN/triggers"
echo "libfuzzbudget 0 fuzzbudget (>= $version)" >"$root/DEBIAN/shlibs"
cat >"$root/DEBIAN/control" <<END
Package: fuzzbudget
Version: $version
Architecture: $(dpkg --print-architecture)
Maintainer: ${DEBFULLNAME:-The fuzzbudget project} <${DEBEMAIL:-root@localhost}>
Installed-Size: $(du -sk "$root/usr" | cut -f1)
Depends: ${depends#shlibs:Depends=}
Recommends: afl++, valgrind, llvm | binutils
Suggests: gdb, gdbserver, slurm-client
Section: devel
Priority: optional
Description: finds inputs that make a parser use too much memory or time
 An LD_PRELOAD library that aborts an execution past a budget that grows with
 the input's size, with a command line, a C API and a mutator for AFL++.
END
dpkg-deb --root-owner-group --build "$root" "$out" >/dev/null
rm -r "$out/debian"
git -c safe.directory="$PWD" archive --prefix="fuzzbudget-$version/" -o "$out/fuzzbudget-$version.tar.gz" HEAD
ls "$out"/*
