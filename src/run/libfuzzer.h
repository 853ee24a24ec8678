// The command line of a libFuzzer binary. Given no file it would start fuzzing, so it is given one.
#pragma once

#include <stdbool.h>
#include <stdint.h>

#include "base/memory.h"

// The value of the last -NAME=value in the command, or NULL.
const char *libfuzzer_flag(char *const *command, const char *name);
// The first word that libFuzzer would take for a file or a folder, or NULL. One with @@ isn't.
const char *libfuzzer_operand(char *const *command);
// Whether one with @@ is among those words.
bool libfuzzer_has_placeholder(char *const *command);
// The name of a flag, such as "fork", that has it start other processes or run nothing; or NULL.
const char *libfuzzer_mode(char *const *command);

// Refuses a command that tells libFuzzer what to run, or to do something else than that.
bool libfuzzer_check_command(char *const *command);
void libfuzzer_warn_if_cut(char *const *command, uint64_t input_size);

// Each changes a command. Whatever is added goes where libFuzzer still reads it.
void libfuzzer_add_word(string_list *words, const char *word);
// A NULL value removes the flag.
void libfuzzer_set_flag(string_list *words, const char *name, const char *value);
// The same, unless the flag is there.
void libfuzzer_default_flag(string_list *words, const char *name, const char *value);
// Has it run its file once, and leave limits, leaks and crashes to us.
void libfuzzer_leave_verdicts_to_us(string_list *words);
