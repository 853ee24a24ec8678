// Functions' names, as demangled, made short enough to read.
#pragma once

#include <stdbool.h>

// "void Reader<UTF8<char> >::Parse<0u, Stream>(Stream&)" gives "Reader<…>::Parse<…>(…)". A name
// with no template is left as it is.
char *names_without_templates(const char *function);

// Of the same, only "Reader::Parse".
char *names_bare(const char *function);

// The name that a defect's place holds, interned: "Reader::parse" for "void Reader<T>::parse(int)
// [clone .cold]". NULL if it couldn't be told from the text around it in a file of known defects.
const char *names_plain(const char *function);

// Whether two plain names are one function's. Compilers and people may leave out the namespace.
bool names_are_same(const char *a, const char *b);

// LLVM takes Rust's older names for C++, and leaves their escapes, and a hash that changes with the
// crate's version. This finishes the work, and leaves any other name as it is.
char *names_of_rust(const char *function);

// "image/png.(*decoder).decode" gives "png::decoder::decode", which a defect's place can hold.
char *names_of_go(const char *function);
bool names_is_go_runtime(const char *function);
