// Messages to the user, on standard error.
#include "base/fail.h"

#include <errno.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/memory.h"
#include "base/quote.h"
#include "base/terminal.h"

static _Atomic(const char *) last_message;

const char *fail_last_message(void) {
    return last_message;
}

__attribute__((format(printf, 2, 0))) static void say(int error, const char *format,
                                                      va_list arguments) {
    char *message = memory_vformat(format, arguments);
    char *printable = quote_printable(message);
    progress_clear();
    last_message = memory_intern(message);
    fprintf(stderr, "fuzzbudget: %s%s%s\n", printable, error ? ": " : "",
            error ? strerror(error) : "");
    free(printable);
    free(message);
}

#define SAY(error)                 \
    va_list arguments;             \
    va_start(arguments, format);   \
    say(error, format, arguments); \
    va_end(arguments)

bool fail(const char *format, ...) {
    SAY(0);
    return false;
}

bool fail_errno(const char *format, ...) {
    SAY(errno);
    return false;
}

void tell(const char *format, ...) {
    SAY(0);
}

void inform(const char *format, ...) {
    if (terminal_is_quiet)
        return;
    SAY(0);
}

void tell_once(const char *format, ...) {
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static LIST(const char *) told;
    va_list arguments;
    va_start(arguments, format);
    FREED char *text = memory_vformat(format, arguments);
    va_end(arguments);
    const char *message = memory_intern(text);
    pthread_mutex_lock(&lock);
    bool is_new = true;
    LIST_EACH (earlier, &told)
        is_new = is_new && *earlier != message;
    if (is_new) {
        LIST_ADD(&told, message);
        tell("%s", message);
    }
    pthread_mutex_unlock(&lock);
}
