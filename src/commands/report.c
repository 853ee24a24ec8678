// fuzzbudget report: one HTML page for a campaign, or for comparing many.
#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "commands/command.h"
#include "report/page.h"

static int run(struct options *options) {
    char **paths = options->paths.items;
    const char *suffix = options->paths.count == 2 ? strrchr(paths[1], '.') : NULL;
    bool is_saved = suffix && (!strcmp(suffix, ".json") || !strcmp(suffix, ".csv"))
                        ? fail("the report is HTML, and would replace %s", paths[1])
                    : options->paths.count != 2
                        ? fail("report takes a folder, and then the page to write")
                    : !files_is_folder("%s", paths[0])
                        ? fail("%s is not a folder", paths[0])
                        : files_can_create(paths[1]) && page_save(paths[0], paths[1]);
    return is_saved ? STATUS_CLEAN : STATUS_FAILED;
}

const struct command command_report = {
    "report",
    "Write an HTML page for a campaign, or one that compares many",
    "CAMPAIGNS_DIR REPORT.html",
    "Reports one campaign folder, or compares all that are in a folder by subject and label. The "
    "page needs no network.\v"
    "Example:\n  fuzzbudget report runs/ report.html",
    SHAPE_PATHS,
    NULL,
    run,
};
