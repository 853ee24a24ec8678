// A library to preload, which holds every mutex for 2 ms longer. A fork then often finds one held.
#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

int pthread_mutex_unlock(pthread_mutex_t *mutex) {
    usleep(2000);
    return ((int (*)(pthread_mutex_t *))dlsym(RTLD_NEXT, "pthread_mutex_unlock"))(mutex);
}
