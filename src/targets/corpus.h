// From the paths that the user names to the input files in them.
#pragma once

#include "analysis/outcome.h"

#define CORPUS_DEPTH_MAX 64

// A path is a file, or a folder that is searched without its hidden files. Of an AFL++ output
// folder only the saved inputs are taken. A path that is missing or holds no input is an error.
bool corpus_add(result_list *results, const char *path);
bool corpus_add_all(result_list *results, const string_list *paths);

// Whether this is the folder of one afl-fuzz process, with its queue/, crashes/ and hangs/.
bool corpus_is_instance(const char *folder);
