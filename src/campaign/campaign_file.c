// campaign.json.
#include "campaign/campaign_file.h"

#include <string.h>

#include "base/fail.h"
#include "base/files.h"
#include "base/json.h"

bool campaign_file_exists(const char *folder) {
    return files_exists("%s/campaign.json", folder);
}

char *campaign_file_find(const char *path) {
    char *folder = realpath(path, NULL);
    // The deepest is campaign/INSTANCE/crashes/FILE.
    for (int depth = 0; folder && *folder && depth <= 4; depth++) {
        if (campaign_file_exists(folder) && files_exists("%s/" CAMPAIGN_BUDGET_NAME, folder))
            return folder;
        *strrchr(folder, '/') = '\0';
    }
    free(folder);
    return NULL;
}

bool campaign_file_read(const char *folder, struct campaign_file *campaign) {
    FREED char *path = memory_format("%s/campaign.json", folder);
    json_t *object = json_read_own(path, CAMPAIGN_FILE_VERSION);
    if (!object)
        return false;
    *campaign = (struct campaign_file){json_get_paths(object, "command"),
                                       json_get_path(object, "directory"),
                                       json_get_path(object, "subject"),
                                       json_get_path(object, "label"),
                                       json_get_amount(object, "duration_ms"),
                                       (int)(json_get_amount(object, "crash_exit_status") % 256),
                                       json_get_paths(object, "warnings")};
    json_decref(object);
    return (campaign->command.count && campaign->directory) ||
           fail("%s lacks its command or its directory", path);
}

bool campaign_file_write(const char *folder, const struct campaign_file *campaign,
                         const struct budget *budget) {
    FREED char *budget_path = memory_format("%s/" CAMPAIGN_BUDGET_NAME, folder);
    struct files_output output;
    if (!files_create(&output, budget_path))
        return false;
    fputs("# The campaign's budget. What isn't here has its default.\n", output.file);
    budget_write(output.file, budget, "");
    if (!files_commit(&output))
        return false;
    json_t *object = json_pack("{si}", "schema_version", CAMPAIGN_FILE_VERSION);
    json_set_paths(object, "command", campaign->command.items);
    json_set_path(object, "directory", campaign->directory);
    json_set_path(object, "subject", campaign->subject);
    json_set_path(object, "label", campaign->label);
    json_set_amount(object, "duration_ms", campaign->duration_ms);
    if (campaign->crash_status)
        json_set_amount(object, "crash_exit_status", (uint64_t)campaign->crash_status);
    if (campaign->warnings.count)
        json_set_paths(object, "warnings", campaign->warnings.items);
    FREED char *path = memory_format("%s/campaign.json", folder);
    return json_save(path, object);
}

void campaign_file_free(struct campaign_file *campaign) {
    strings_free(&campaign->command);
    strings_free(&campaign->warnings);
    free(campaign->directory);
    free(campaign->subject);
    free(campaign->label);
}
