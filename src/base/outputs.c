// The files that a command is going to replace.
#include "base/outputs.h"

#include <string.h>
#include <sys/stat.h>

#include "base/fail.h"
#include "base/files.h"

struct output {
    const char *flag;
    const char *name;
    // Of the file; or of its folder, if it doesn't exist yet.
    dev_t device;
    ino_t inode;
    bool exists;
};

static LIST(struct output) outputs;

// Returns false for a stream or a device, which writing doesn't replace.
static bool identify(const char *path, struct output *output) {
    struct stat status = {0};
    output->name = files_base_name(path);
    output->exists = stat(path, &status) == 0;
    FREED char *folder = memory_format("%.*s.", (int)(output->name - path), path);
    bool is_file = output->exists ? S_ISREG(status.st_mode) : stat(folder, &status) == 0;
    output->device = status.st_dev;
    output->inode = status.st_ino;
    return is_file && !files_is_stdout(path);
}

bool outputs_spare(const char *path) {
    struct output file;
    if (!outputs.count || !path || !identify(path, &file))
        return true;
    LIST_EACH (output, &outputs)
        if (output->device == file.device && output->inode == file.inode &&
            (file.exists || !strcmp(output->name, file.name)))
            return fail("%s would overwrite %s, which this command also uses; name another file",
                        output->flag, path);
    return true;
}

bool outputs_add(const char *path, const char *flag) {
    struct output output = {.flag = memory_intern(flag)};
    if (!outputs_spare(path))
        return false;
    if (path && identify(path, &output))
        LIST_ADD(&outputs, output);
    return true;
}
