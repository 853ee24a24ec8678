// What /proc/PID/stat says of a process or a thread.
#pragma once

#include <stdint.h>
#include <sys/types.h>

#define PROCESS_STAT_MAX 512 // bytes, as far as the fields below go

struct process_stat {
    pid_t pid; // 0 if the line isn't one
    pid_t parent;
    pid_t session;
    char state; // R running, S or D asleep, T stopped, Z ended
    unsigned threads;
    uint64_t cpu_ns;
    uint64_t resident_pages;
    char name[16];
};

struct process_stat process_stat_parse(const char *line);
