// Messages to the user, on standard error.
#pragma once

#include <stdbool.h>

// Prints "fuzzbudget: ..." and returns false, so that a function can `return fail(...)`.
__attribute__((format(printf, 1, 2))) bool fail(const char *format, ...);
// The same, followed by errno's text.
__attribute__((format(printf, 1, 2))) bool fail_errno(const char *format, ...);
// For what isn't a failure.
__attribute__((format(printf, 1, 2))) void tell(const char *format, ...);
// The same, unless this very message has been given. Any thread may call it.
__attribute__((format(printf, 1, 2))) void tell_once(const char *format, ...);
// For progress and advice, which --quiet leaves out.
__attribute__((format(printf, 1, 2))) void inform(const char *format, ...);

// The last of all these; or NULL.
const char *fail_last_message(void);
