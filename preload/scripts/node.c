// The frames of Node 18 and later, through V8's public interface. Its functions are called by their
// mangled names. A Local<T> is passed as a pointer is, and a method gets its object first.
#include <limits.h>
#include <string.h>

#include "core/text.h"
#include "scripts/frames.h"
#include "scripts/runtime.h"

#define CURRENT_ISOLATE "_ZN2v87Isolate13TryGetCurrentEv"
#define OPEN_SCOPE "_ZN2v811HandleScopeC1EPNS_7IsolateE"
#define WRITE_TEXT "_ZNK2v86String9WriteUtf8EPNS_7IsolateEPciPii"
#define WRITE_TEXT_2 "_ZNK2v86String11WriteUtf8V2EPNS_7IsolateEPcmiPm"
#define DETAILS 0x7f // StackTrace::kDetailed

typedef void *getter(void *object);

struct location {
    int line; // from 0
    int column;
};

static void write_text(void *isolate, void *string, char *text, size_t capacity) {
    memset(text, 0, capacity);
    if (string && module_lookup(WRITE_TEXT))
        RUNTIME_CALL(int (*)(void *, void *, char *, int, int *, int), WRITE_TEXT, string, isolate,
                     text, (int)capacity - 1, NULL, 0);
    else if (string)
        RUNTIME_CALL(size_t(*)(void *, void *, char *, size_t, int, size_t *), WRITE_TEXT_2, string,
                     isolate, text, capacity - 1, 0, NULL);
}

// From the package's folder on, as in marked/lib/marked.cjs. That folder is left out unless the
// package is installed, because a checkout may have any name.
static const char *shared_part(const char *file) {
    const char *installed = NULL;
    for (const char *at = file; (at = strstr(at, "/node_modules/")); installed = at)
        at += strlen("/node_modules/") - 1;
    size_t own = frames_parent(file, strlen(file));
    size_t folder = own;
    while (folder && !frames_folder_has(file, folder, "package.json"))
        folder = frames_parent(file, folder);
    return installed ? installed + 1 : file + (folder ? folder : own);
}

// A module's name is a URL. This works in place.
static const char *decode(char *path) {
    char *out = path;
    for (const char *in = path; *in; in++) {
        bool is_escape = *in == '%' && in[1] && in[2];
        const char *digits =
            (char[]){(char)(in[1] | 0x20), (char)(is_escape ? in[2] | 0x20 : 0), 0};
        *out++ = (char)(is_escape ? text_read_number(&digits, 16) : (unsigned char)*in);
        in += is_escape ? 2 : 0;
    }
    *out = '\0';
    return path;
}

static void read_frames(void) {
    LARGE static char function[256];
    LARGE static char name[PATH_MAX];
    void *scope[8];
    void *isolate = RUNTIME_CALL(void *(*)(void), CURRENT_ISOLATE);
    if (!isolate)
        return;
    // V8 may compile a function again to find its lines, and would take a stack for signals for an
    // overflow of its own.
    RUNTIME_CALL(void (*)(void *, uintptr_t), "_ZN2v87Isolate13SetStackLimitEm", isolate, 1);
    // From Node 25 on this is inlined, and the scope of whatever is running has to do.
    if (module_lookup(OPEN_SCOPE))
        RUNTIME_CALL(void (*)(void *, void *), OPEN_SCOPE, scope, isolate);
    void *stack =
        RUNTIME_CALL(void *(*)(void *, int, int),
                     "_ZN2v810StackTrace17CurrentStackTraceEPNS_7IsolateEiNS0_17StackTraceOptionsE",
                     isolate, RECORD_FRAMES_MAX, DETAILS);
    int count = RUNTIME_CALL(int (*)(void *), "_ZNK2v810StackTrace13GetFrameCountEv", stack);
    for (int i = 0; i < count; i++) {
        void *frame =
            RUNTIME_CALL(void *(*)(void *, void *, int),
                         "_ZNK2v810StackTrace8GetFrameEPNS_7IsolateEj", stack, isolate, i);
        write_text(isolate, RUNTIME_CALL(getter *, "_ZNK2v810StackFrame15GetFunctionNameEv", frame),
                   function, sizeof function);
        write_text(isolate, RUNTIME_CALL(getter *, "_ZNK2v810StackFrame13GetScriptNameEv", frame),
                   name, sizeof name);
        const char *file = text_after(name, "file://") ? decode(name + strlen("file://")) : name;
        int line =
            RUNTIME_CALL(struct location(*)(void *), "_ZNK2v810StackFrame11GetLocationEv", frame)
                .line;
        if (*file && !text_after(file, "node:") &&
            !frames_add(function, file, shared_part(file), line + 1))
            return;
    }
}

static void (*interrupt_callback)(void);

static void call_back(void *isolate, void *unused) {
    (void)isolate, (void)unused;
    interrupt_callback();
}

// V8 can walk its stack only from its own C++ code, and not from the code that it has compiled.
static void interrupt(void (*callback)(void)) {
    void *isolate = RUNTIME_CALL(void *(*)(void), CURRENT_ISOLATE);
    interrupt_callback = callback;
    if (!isolate)
        return;
    RUNTIME_CALL(void (*)(void *, void (*)(void *, void *), void *),
                 "_ZN2v87Isolate16RequestInterruptEPFvPS0_PvES2_", isolate, call_back, NULL);
}

const struct script_runtime node_runtime = {CURRENT_ISOLATE, read_frames, interrupt};
