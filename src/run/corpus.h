// From the paths that the user names to the input files in them.
#pragma once

#include "run/outcome.h"

#define CORPUS_DEPTH_MAX 64

// What `grow` writes for one defect, and where a campaign keeps that.
#define CORPUS_INPUT_ENDING ".input"
#define CORPUS_PATTERN_ENDING ".pattern"
#define CORPUS_GROWTH_ENDING ".growth.json"
#define CORPUS_GROWN_FOLDER "grown"
#define CORPUS_PROBED_FOLDER "probed" // of a campaign, for what `probe` writes
#define CORPUS_PAGE_NAME "report.html"
#define CORPUS_PAGE_START \
    "<!doctype html>\n<html lang=\"en\"><head><meta name=\"generator\" content=\"fuzzbudget\">"

// A path is a file, or a folder that is searched without its hidden files. Of an AFL++ output
// folder AFL++'s own notes are left out, and so are those beside an input of `grow`. A path that is
// missing or holds no input is an error.
bool corpus_add(result_list *results, const char *path);
bool corpus_add_all(result_list *results, const string_list *paths);
// The same, but files with the ending of a pattern go to a list of their own.
bool corpus_add_apart(result_list *results, result_list *patterns, const char *path);

// Whether it is a report of ours, and so no input.
bool corpus_is_page(const char *path);

// In any letter case.
bool corpus_ends_with(const char *path, const char *ending);
// The file that has `other` in place of this path's `ending`, as a new string; or NULL.
char *corpus_sibling(const char *path, const char *ending, const char *other);

// Whether this is the folder of one afl-fuzz process, with its queue/, crashes/ and hangs/.
bool corpus_is_instance(const char *folder);
