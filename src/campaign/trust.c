// Whether a command that a folder names may be run.
#include "campaign/trust.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/hash.h"
#include "base/quote.h"

static char *describe(const struct campaign_file *campaign) {
    FREED char *command = quote_command(campaign->command.items);
    FREED char *directory = quote_shell(campaign->directory ? campaign->directory : ".");
    return memory_format("cd %s && %s", directory, command);
}

// The file holds the text, because the hash in its name is easy to match. NULL if there is no home.
static char *note_for(const char *text) {
    const char *state = getenv("XDG_STATE_HOME");
    const char *home = state && *state == '/' ? state : getenv("HOME");
    return home ? memory_format("%s%s/fuzzbudget/commands/%s", home,
                                home == state ? "" : "/.local/state",
                                hash_id(hash_bytes(HASH_START, text, strlen(text))))
                : NULL;
}

void trust_note(const struct campaign_file *campaign) {
    FREED char *text = describe(campaign);
    FREED char *path = note_for(text);
    if (!path)
        return;
    for (char *slash = path; (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        mkdir(path, 0700);
        *slash = '/';
    }
    int fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    files_write_all(fd, text, strlen(text));
    close(fd);
}

static bool is_confirmed(const char *text) {
    if (!isatty(STDIN_FILENO) || !isatty(STDERR_FILENO))
        return false;
    FREED char *shown = quote_printable(text);
    char answer[16];
    fprintf(stderr,
            "The folder names this command, which you haven't fuzzed here:\n    %s\nRun it? [y/N] ",
            shown);
    return fgets(answer, sizeof answer, stdin) && rpmatch(answer) == 1;
}

bool trust_check(const struct campaign_file *campaign) {
    FREED char *text = describe(campaign);
    FREED char *path = note_for(text);
    FREED char *noted = memory_zeroed(strlen(text) + 2, 1);
    if (path)
        files_read_start(path, noted, strlen(text) + 1);
    FREED char *command = quote_command(campaign->command.items);
    return !strcmp(noted, text) || is_confirmed(text) ||
           fail("the folder's command isn't one that you have fuzzed here, so it isn't run; if it "
                "is right, add: -- %s",
                command);
}
