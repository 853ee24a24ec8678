// Which of a command's arguments may name its input.
#pragma once

// The path that an argument would be: itself, or what follows the = of an option.
const char *arguments_path(const char *word);

// The same for argv[index], or NULL if that names an output, after -o or --output.
const char *arguments_input_path(char *const *argv, unsigned index);
