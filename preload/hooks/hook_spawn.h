// The hooks on exec, for a target that makes the system call by number.
#pragma once

int hook_spawn_exec(const char *path, char *const argv[], char *const envp[]);
int hook_spawn_exec_at(int fd, const char *name, char *const argv[], char *const envp[], int flags);
