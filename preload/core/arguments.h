// Which of a command's arguments may name its input.
#pragma once

#include <sys/stat.h>

#include "core/record.h"

// The path that an argument would be: itself, or what follows the = of an option.
const char *arguments_path(const char *word);

// The same for argv[index], or NULL if that names an output, after -o or --output.
const char *arguments_input_path(char *const *argv, unsigned index);

// The caller's way to stat a file.
typedef bool arguments_stat(const char *path, struct stat64 *status);

// Counts the file on standard input and those that the arguments name, and returns their size.
// Unless `record` has its files already, it is given the named ones.
uint64_t arguments_count_files(char *const *argv, const struct stat64 *standard_input,
                               arguments_stat *stat_of, struct record_input *input,
                               struct record *record);
// Counts one file, whose path is NULL for standard input. Returns its size.
uint64_t arguments_count_file(struct record_input *input, const char *path, uint64_t size);

// A file that the execution runs or writes is no input, so these take its size off the record's.
void arguments_drop_program(struct record *record, const struct stat64 *program);
void arguments_drop_written(struct record *record, arguments_stat *stat_of);
// How much that has been.
uint64_t arguments_dropped_size(const struct record *record);
