// A user of the C API that ends badly, in the way that its first argument names.
#include <pthread.h>
#include <unistd.h>

#include <fuzzbudget.h>

#include "depth.h"

static int runs;

static void *request_too_much(void *unused) {
    request(16 * GIB);
    puts("granted");
    return unused;
}

static void work(void *how) {
    pthread_t thread;
    printf("run %d\n", ++runs);
    if (is(how, "huge"))
        request_too_much(NULL);
    if (is(how, "thread") && pthread_create(&thread, NULL, request_too_much, NULL) == 0)
        pthread_join(thread, NULL);
    if (is(how, "near") || (is(how, "once") && runs == 1))
        request(2 * MIB);
    if (is(how, "spin"))
        spin_forever();
    while (is(how, "sleep"))
        pause();
}

static void *require(void *how) {
    uint64_t time_ns = is(how, "spin") || is(how, "sleep") ? 20000000 : FUZZBUDGET_NO_LIMIT;
    fuzzbudget_require(&(fuzzbudget_budget){"readCFB", MIB, 0, time_ns, 0}, 512, work, how);
    return NULL;
}

fuzzbudget_output read_past_end(const void *input, size_t size, void *context);
NOINLINE fuzzbudget_output read_past_end(const void *input, size_t size, void *context) {
    return (fuzzbudget_output){context, ((const volatile unsigned char *)input)[size]};
}

static void exceed(void *how) {
    if (is(how, "output"))
        write_to_null(1001);
    if (is(how, "stack"))
        recurse(300000);
}

static void mark_executions(const char *how) {
    fuzzbudget_end();
    for (size_t size = 0; size <= 300; size++) {
        request(GIB);
        fuzzbudget_begin(size);
        request(1000 + 10 * size);
        if (size == 300 && is(how, "bytes"))
            request(1);
        if (size == 300 && is(how, "time"))
            spin_forever();
        write_to_null(1000);
        if (size == 300)
            exceed((void *)how);
        fuzzbudget_end();
        write_to_null(5000);
        recurse(300000);
    }
    work_for_us(200000);
}

int main(int argc, char **argv) {
    static char data[20000];
    pthread_t thread;
    char *how = argc > 2 ? argv[2] : NULL;
    setvbuf(stdout, NULL, _IONBF, 0);
    if (is(argv[1], "require"))
        require(how);
    if (is(argv[1], "require-in-thread") && pthread_create(&thread, NULL, require, how) == 0)
        pthread_join(thread, NULL);
    if (is(argv[1], "require-without-time"))
        fuzzbudget_require(&(fuzzbudget_budget){.bytes = MIB}, 512, work, how);
    if (is(argv[1], "require-full"))
        fuzzbudget_require_full(
            &(fuzzbudget_full_budget){{NULL, MIB, 0, FUZZBUDGET_NO_LIMIT, 0}, 1000, 0, 100000}, 0,
            exceed, how);
    if (is(argv[1], "overread"))
        fuzzbudget_check_properties(&(fuzzbudget_properties){.parse = read_past_end}, data,
                                    number(how), NULL);
    for (size_t i = 0; is(argv[1], "copies") && i < number(how); i++)
        fuzzbudget_exact_input_free(fuzzbudget_exact_input(data, i % 100 * 200), i % 100 * 200);
    if (is(argv[1], "marks"))
        mark_executions(how);
    if (is(argv[1], "lone-end"))
        fuzzbudget_end();
    if (is(argv[1], "outside"))
        request(GIB);
    printf("tripped %d\n", fuzzbudget_tripped());
    return 0;
}
