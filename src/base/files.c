// Files and paths.
#include "base/files.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <ftw.h>
#include <poll.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/outputs.h"
#include "core/units.h"

#define FIFO_WAIT_MS 1000

// A blocking open of a FIFO would wait for a writer for ever. So files are opened without blocking,
// and this waits a bounded time for a writer.
static bool has_writer(int fd, const char *path) {
    struct stat status;
    struct pollfd ready = {.fd = fd, .events = POLLIN};
    int copy[2];
    if (fstat(fd, &status) != 0 || !S_ISFIFO(status.st_mode) || poll(&ready, 1, FIFO_WAIT_MS) > 0 ||
        pipe2(copy, O_CLOEXEC) != 0)
        return true;
    bool has_none = tee(fd, copy[1], 1, SPLICE_F_NONBLOCK) == 0;
    close(copy[0]);
    close(copy[1]);
    return !has_none || fail("%s is a pipe that nothing writes to; name a regular file", path);
}

static bool read_all(int fd, const char *path, size_t most, FILE *out) {
    char chunk[16384];
    size_t total = 0;
    for (ssize_t got; (got = read(fd, chunk, sizeof chunk)); total += (size_t)got) {
        if (got < 0 || fwrite(chunk, 1, (size_t)got, out) != (size_t)got)
            return fail_errno("can't read %s", path);
        if (total + (size_t)got > most)
            return fail("%s is larger than %s, the limit for it", path,
                        units_size_exact(most).text);
    }
    return true;
}

char *files_read(const char *path, size_t most, size_t *length) {
    if (!outputs_spare(path))
        return NULL;
    int fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
    if (fd < 0) {
        fail_errno("can't read %s", path);
        return NULL;
    }
    fcntl(fd, F_SETFL, 0);
    struct memory_stream stream;
    FILE *out = memory_open(&stream);
    bool is_read = has_writer(fd, path) && read_all(fd, path, most, out);
    close(fd);
    if (!is_read) {
        memory_discard(&stream);
        return NULL;
    }
    char *data = memory_close(&stream);
    *length = stream.length;
    return data;
}

bool files_hash(const char *path, uint64_t *hash) {
    FILE *file = fopen(path, "rbe");
    char chunk[16384];
    for (size_t got; file && (got = fread(chunk, 1, sizeof chunk, file));)
        *hash = hash_bytes(*hash, chunk, got);
    bool is_read = (file && !ferror(file)) || fail_errno("can't read %s", path);
    if (file)
        fclose(file);
    return is_read;
}

bool files_write_all(int fd, const void *data, size_t length) {
    ssize_t written = 0;
    for (size_t done = 0; done < length && written >= 0; done += (size_t)written)
        written = write(fd, (const char *)data + done, length - done);
    return written >= 0;
}

bool files_copy(int from, int to) {
    ssize_t sent;
    while ((sent = sendfile(to, from, NULL, INT32_MAX)) > 0)
        continue;
    return sent == 0;
}

size_t files_read_start(const char *path, void *buffer, size_t capacity) {
    int fd = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    ssize_t length = fd < 0 ? 0 : read(fd, buffer, capacity);
    if (fd >= 0)
        close(fd);
    return length < 0 ? 0 : (size_t)length;
}

// Renaming over /dev/stdout would replace the file that the shell opened.
static bool is_stream(const char *path) {
    struct stat status;
    return !strcmp(path, "-") || !strncmp(path, "/dev/std", 8) || !strncmp(path, "/dev/fd/", 8) ||
           (stat(path, &status) == 0 && !S_ISREG(status.st_mode) && !S_ISDIR(status.st_mode));
}

FILE *files_create(struct files_output *output, const char *path) {
    *output = (struct files_output){.path = realpath(path, NULL)};
    if (!output->path)
        output->path = memory_string(path);
    if (is_stream(path)) {
        fflush(stdout);
        output->file = strcmp(path, "-") != 0 ? fopen(path, "ae") : fdopen(dup(STDOUT_FILENO), "w");
    } else if (files_is_folder("%s", path)) {
        errno = EISDIR;
    } else {
        const char *name = files_base_name(output->path);
        output->temporary = memory_format("%.*s.fuzzbudget-%d-%d", (int)(name - output->path),
                                          output->path, getpid(), gettid());
        output->file = fopen(output->temporary, "we");
    }
    if (!output->file) {
        fail_errno("can't write %s", path);
        free(output->temporary);
        free(output->path);
    }
    return output->file;
}

static bool finish(struct files_output *output, bool keep) {
    bool failed = ferror(output->file);
    failed |= fclose(output->file) != 0;
    if (keep && !failed && output->temporary)
        failed = rename(output->temporary, output->path) != 0;
    if (failed)
        fail_errno("can't write %s", output->path);
    if (output->temporary && (failed || !keep))
        unlink(output->temporary);
    free(output->temporary);
    free(output->path);
    return !failed;
}

bool files_commit(struct files_output *output) {
    return finish(output, true);
}

bool files_write(const char *path, const void *data, size_t length) {
    struct files_output output;
    if (!files_create(&output, path))
        return false;
    fwrite(data, 1, length, output.file);
    return files_commit(&output);
}

bool files_write_copy(const char *path, const char *original) {
    int from = open(original, O_RDONLY | O_CLOEXEC);
    if (from < 0)
        return fail_errno("can't read %s", original);
    struct files_output output;
    bool is_open = files_create(&output, path) != NULL;
    bool is_copied = is_open && (files_copy(from, fileno(output.file)) ||
                                 fail_errno("can't copy %s to %s", original, path));
    close(from);
    return is_open && finish(&output, is_copied) && is_copied;
}

bool files_can_create(const char *path) {
    struct files_output output;
    return !path || is_stream(path) || (files_create(&output, path) && finish(&output, false));
}

// The holder may replace the file, and the lock is then on one that is gone.
int files_lock(const char *path) {
    for (;;) {
        int fd = open(path, O_RDONLY | O_CREAT | O_CLOEXEC, 0666);
        if (fd < 0) {
            fail_errno("can't write %s", path);
            return -1;
        }
        FREED char *held = memory_format("/proc/self/fd/%d", fd);
        if (TEMP_FAILURE_RETRY(flock(fd, LOCK_EX)) != 0 || files_are_same(held, path))
            return fd;
        close(fd);
    }
}

string_list files_list(const char *folder) {
    string_list names = {0};
    DIR *listing = opendir(folder);
    for (const struct dirent *entry; listing && (entry = readdir(listing));)
        if (strcmp(entry->d_name, ".") != 0 && strcmp(entry->d_name, "..") != 0)
            LIST_ADD(&names, memory_string(entry->d_name));
    if (listing)
        closedir(listing);
    strings_sort(&names);
    return names;
}

bool files_make_folder(const char *path) {
    FREED char *copy = memory_format("%s/", path);
    for (char *slash = strchr(copy + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        if (mkdir(copy, 0777) != 0 && !files_is_folder("%s", copy))
            return fail_errno("can't make the folder %s", copy);
        *slash = '/';
    }
    return true;
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *place) {
    (void)status, (void)type, (void)place;
    remove(path);
    return 0;
}

void files_remove_tree(const char *path) {
    nftw(path, remove_entry, 16, FTW_DEPTH | FTW_PHYS | FTW_MOUNT);
}

static char *temporary_template(void) {
    const char *folder = getenv("TMPDIR");
    FREED char *absolute = files_absolute(folder && *folder ? folder : "/tmp");
    return memory_format("%s/fuzzbudget-XXXXXX", absolute);
}

char *files_temporary_folder(void) {
    char *path = temporary_template();
    if (mkdtemp(path))
        return path;
    fail_errno("can't make %s; set TMPDIR to a folder that can be written", path);
    free(path);
    return NULL;
}

int files_temporary(void) {
    FREED char *path = temporary_template();
    int fd = mkostemp(path, O_CLOEXEC);
    if (fd < 0)
        fail_errno("can't make %s; set TMPDIR to a folder that can be written", path);
    else
        unlink(path);
    return fd;
}

__attribute__((format(printf, 1, 0))) static mode_t mode_of(const char *format, va_list arguments) {
    int saved_errno = errno;
    FREED char *path = memory_vformat(format, arguments);
    struct stat status;
    mode_t mode = stat(path, &status) == 0 ? status.st_mode : 0;
    errno = saved_errno;
    return mode;
}

bool files_is_folder(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mode_t mode = mode_of(format, arguments);
    va_end(arguments);
    return S_ISDIR(mode);
}

bool files_exists(const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    mode_t mode = mode_of(format, arguments);
    va_end(arguments);
    return mode != 0;
}

bool files_size(const char *path, uint64_t *size) {
    struct stat status;
    if (stat(path, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    *size = (uint64_t)status.st_size;
    return true;
}

bool files_is_stdout(const char *path) {
    return path && (!strcmp(path, "-") || !strcmp(path, "/dev/stdout"));
}

bool files_are_same(const char *a, const char *b) {
    struct stat first;
    struct stat second;
    return stat(a, &first) == 0 && stat(b, &second) == 0 && first.st_dev == second.st_dev &&
           first.st_ino == second.st_ino;
}

bool files_is_within(const char *path, const char *folder) {
    size_t length = strlen(folder) - !strcmp(folder, "/");
    return !strncmp(path, folder, length) && (!path[length] || path[length] == '/');
}

bool files_is_within_any(const char *path, const string_list *folders) {
    LIST_EACH (folder, folders)
        if (files_is_within(path, *folder))
            return true;
    return false;
}

char *files_absolute(const char *path) {
    FREED char *here = path[0] == '/' ? NULL : getcwd(NULL, 0);
    if (!here)
        return memory_string(path);
    return memory_format("%s/%s", here, strncmp(path, "./", 2) ? path : path + 2);
}

const char *files_base_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}
