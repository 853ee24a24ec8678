// A cmocka test:  cc unit_test.c -lfuzzbudget -lcmocka
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>

#include <cmocka.h>

#include "container.h"

static void a_huge_count_is_not_trusted(void **state) {
    (void)state;
    uint8_t header[HEADER_SIZE] = {[COUNT_OFFSET] = 0xff, 0xff, 0xff, 0xff};
    struct container container = {header, sizeof header, NULL};
    fuzzbudget_result result;
    bool passed = fuzzbudget_check(&budget, sizeof header, read_container, &container, &result);
    free(container.table);
    if (!passed)
        fail_msg("%s", result.message);
}

int main(void) {
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_huge_count_is_not_trusted)};
    return cmocka_run_group_tests(tests, NULL, NULL);
}
