// System V shared memory.
#include "core/segment.h"

#include <errno.h>
#include <limits.h>
#include <sys/mman.h>
#include <sys/shm.h>

#include "core/text.h"

static void *attach(int id) {
    void *memory = id < 0 ? MAP_FAILED : shmat(id, NULL, 0);
    return memory == MAP_FAILED ? NULL : memory;
}

void *segment_create(size_t size, int *id) {
    *id = shmget(IPC_PRIVATE, size, IPC_CREAT | 0600);
    void *memory = attach(*id);
    int error = errno;
    if (*id >= 0)
        shmctl(*id, IPC_RMID, NULL);
    errno = error;
    return memory;
}

void *segment_attach(int id, size_t least, size_t *size) {
    struct shmid_ds status;
    if (id < 0 || shmctl(id, IPC_STAT, &status) != 0 || status.shm_segsz < least)
        return NULL;
    *size = status.shm_segsz;
    return attach(id);
}

void segment_detach(const void *memory) {
    shmdt(memory);
}

int segment_read_id(const char *digits, unsigned base) {
    if (!digits || !*digits)
        return -1;
    uint64_t id = text_read_number(&digits, base);
    return *digits || id > INT_MAX ? -1 : (int)id;
}
