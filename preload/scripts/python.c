// The frames of CPython 3.9 and later, through its stable interface.
#include <string.h>

#include "core/text.h"
#include "scripts/frames.h"
#include "scripts/runtime.h"

#define RUNNING_THREAD "_PyThreadState_UncheckedGet"

typedef void *getter(void *object);
typedef int counter(void *object);

// NULL if the object has no such attribute.
static const char *text_of(void *object, const char *attribute) {
    void *value =
        RUNTIME_CALL(void *(*)(void *, const char *), "PyObject_GetAttrString", object, attribute);
    const char *text = value ? RUNTIME_CALL(getter *, "PyUnicode_AsUTF8", value) : NULL;
    RUNTIME_CALL(void (*)(void), "PyErr_Clear");
    return text;
}

// A slow regular expression is its caller's defect, and the import machinery is nobody's.
static bool is_pythons_own(const char *file, const char *shared) {
    return !strncmp(file, "<frozen ", strlen("<frozen ")) || !strcmp(shared, "re/__init__.py") ||
           (!strcmp(shared, "re.py") &&
            frames_folder_has(file, (size_t)(shared - file), "sre_compile.py"));
}

// The length of the longest folder of sys.path that holds the file; or 0.
static size_t import_folder(const char *file) {
    void *path = RUNTIME_CALL(void *(*)(const char *), "PySys_GetObject", "path");
    size_t longest = 0;
    for (long i = path ? RUNTIME_CALL(long (*)(void *), "PyList_Size", path) : 0; i-- > 0;) {
        void *entry = RUNTIME_CALL(void *(*)(void *, long), "PyList_GetItem", path, i);
        const char *folder = RUNTIME_CALL(getter *, "PyUnicode_AsUTF8", entry);
        const char *rest = folder ? text_after(file, folder) : NULL;
        if (rest && *rest == '/' && (size_t)(rest + 1 - file) > longest)
            longest = (size_t)(rest + 1 - file);
    }
    RUNTIME_CALL(void (*)(void), "PyErr_Clear");
    return longest;
}

// As it is imported, as in email/message.py; and from the outermost package on in any case.
static const char *shared_part(const char *file) {
    size_t folder = import_folder(file);
    folder = folder ? folder : frames_parent(file, strlen(file));
    while (folder > 1 && frames_folder_has(file, folder, "__init__.py"))
        folder = frames_parent(file, folder);
    return file + folder;
}

static void read_frames(void) {
    void *thread = RUNTIME_CALL(void *(*)(void), "PyGILState_GetThisThreadState");
    if (!thread)
        return;
    // An extension may have let go of the interpreter while it works. But if another thread has
    // taken it, this one may only be waiting. From 3.12 on, the copy ends when it asks for it then.
    bool holds = RUNTIME_CALL(int (*)(void), "PyGILState_Check");
    if (!holds && module_lookup(RUNNING_THREAD) && RUNTIME_CALL(void *(*)(void), RUNNING_THREAD))
        return;
    if (!holds)
        RUNTIME_CALL(getter *, "PyThreadState_Swap", thread);
    if (module_lookup("PyGC_Disable"))
        RUNTIME_CALL(int (*)(void), "PyGC_Disable");
    for (void *frame = RUNTIME_CALL(getter *, "PyThreadState_GetFrame", thread); frame;
         frame = RUNTIME_CALL(getter *, "PyFrame_GetBack", frame)) {
        void *code = RUNTIME_CALL(getter *, "PyFrame_GetCode", frame);
        const char *file = text_of(code, "co_filename");
        const char *function = text_of(code, "co_qualname");
        function = function ? function : text_of(code, "co_name");
        if (!file || !function)
            return;
        const char *shared = shared_part(file);
        if (!is_pythons_own(file, shared) &&
            !frames_add(function, file, shared,
                        RUNTIME_CALL(counter *, "PyFrame_GetLineNumber", frame)))
            return;
    }
}

const struct script_runtime python_runtime = {"PyFrame_GetBack", read_frames, NULL};
