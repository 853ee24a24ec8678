// Our end of the fork server that starts where a target first waits for its input
// (preload/hunt/input_server.c).
//
// It suits a search, which needs many quick runs, and no verdict: a target may have looked at its
// input's size already, and its children share whatever files it had open.
#pragma once

#include "run/channel.h"
#include "run/room.h"
#include "run/target.h"

struct server {
    struct channel channel;
    pid_t pid;  // 0 if there is none
    int writer; // keeps its standard input open
    struct room *room;
    unsigned rebuilds; // of that, when it was started
};

// Serves executions of this thread that have this `input`. Returns NULL; or why it can't, to follow
// "because".
const char *server_start(struct server *server, const struct target *target, const char *input);

// A new top process for the execution that has this channel; or -1. `input` is the path
// in the room. Of the settings only TIME may change.
pid_t server_fork(struct server *server, const struct target *target, const struct channel *channel,
                  const char *input, uint64_t input_size);

void server_stop(struct server *server);
