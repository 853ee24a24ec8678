// Starts the hunting aids.
#include "hunt/hunt.h"

#include "engines/afl/runtime.h"
#include "hunt/feedback.h"
#include "hunt/fork_server.h"
#include "hunt/input_server.h"
#include "hunt/scouting.h"
#include "hunt/sites.h"
#include "process/config.h"
#include "process/fuzzer.h"

void hunt_start(void) {
    bool is_stock = config->fork_server && fuzzer_is_running_us() && !afl_is_instrumented();
    size_t room = 0;
    unsigned char *map = is_stock ? afl_attach_map(&room) : NULL;
    sites_start(room >= FORK_SERVER_MAP_SIZE ? map : NULL);
    scouting_start();
    input_server_offer();
    if (config->feedback && fuzzer_is_running_us())
        feedback_start(!is_stock);
    if (is_stock && fuzzer_has_fork_server())
        fork_server_run();
    // afl-fuzz refuses a seed that leaves the map empty.
    if (map)
        map[0] = 1;
}
