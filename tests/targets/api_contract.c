// The C API's contract, as cmocka tests. They are built in several ways, and linked like any user.
#include <pthread.h>
#include <unistd.h>

#include <fuzzbudget.h>

#include "../unit/unit.h"
#include "depth.h"

#define NONE FUZZBUDGET_NO_LIMIT

// What each of two runs does.
struct plan {
    size_t bytes[2];
    unsigned sleep_ms[2];
    const char *result[2];
    unsigned runs;
    unsigned released;
};

static void follow(void *argument) {
    struct plan *plan = argument;
    request(plan->bytes[plan->runs]);
    usleep(1000 * plan->sleep_ms[plan->runs++]);
}

static void *request_in_pieces(void *count) {
    for (size_t i = 0; i < (size_t)count; i++)
        request(100);
    return NULL;
}

static void pieces(void *count) {
    request_in_pieces(count);
}

static void nest(void *inner) {
    request(7);
    *(fuzzbudget_cost *)inner = fuzzbudget_measure(pieces, (void *)50);
    request(11);
}

static void start_threads(void *unused) {
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        pthread_create(&threads[i], unused, request_in_pieces, (void *)10000);
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
}

static void jump_out(void *place) {
    longjmp(*(jmp_buf *)place, 1);
}

static void copy_input(void *data) {
    fuzzbudget_exact_input_free(fuzzbudget_exact_input(data, 70000), 70000);
}

TEST(allowance_is_pro_rata_and_saturates) {
    fuzzbudget_cost cost = fuzzbudget_allowance(&(fuzzbudget_budget){NULL, 5, 3, 7, 1000}, MIB / 2);
    assert_int_equal(cost.bytes, 5 + 3 * MIB / 2);
    assert_int_equal(cost.time_ns, 507);
    cost = fuzzbudget_allowance(&(fuzzbudget_budget){NULL, 5, 3, NONE, 1}, SIZE_MAX);
    assert_true(cost.bytes == NONE && cost.time_ns == NONE);
}

TEST(measure_is_exact_and_nests) {
    for (int i = 0; i < 300; i++) {
        size_t count = random_bits() % 1000;
        request_in_pieces((void *)(size_t)(random_bits() % 100));
        assert_int_equal(fuzzbudget_measure(pieces, (void *)count).bytes, 100 * count);
    }
    fuzzbudget_cost inner;
    assert_int_equal(fuzzbudget_measure(nest, &inner).bytes, 5018);
    assert_int_equal(inner.bytes, 5000);
    assert_true(fuzzbudget_measure(follow, &(struct plan){.sleep_ms = {20}}).time_ns >= 20000000);
}

TEST(measure_counts_other_threads) {
    assert_in_range(fuzzbudget_measure(start_threads, NULL).bytes, 4000000, 4100000);
}

// Each call is left at another depth, and there are more of them than can be open.
NOINLINE static void jump_at_depths(int depth) {
    jmp_buf place;
    if (depth)
        jump_at_depths(depth - 1);
    if (!setjmp(place))
        fuzzbudget_require(&(fuzzbudget_budget){NULL, 1, 0, NONE, 0}, 0, jump_out, &place);
}

TEST(a_call_that_was_left_by_longjmp_is_over) {
    jump_at_depths(200);
    assert_int_equal(fuzzbudget_measure(pieces, (void *)30).bytes, 3000);
}

static void assert_check(struct plan plan, bool passes, unsigned runs, const char *message) {
    fuzzbudget_result result;
    const fuzzbudget_budget budget = {"readCFB", 488, 1, NONE, 0};
    assert_int_equal(fuzzbudget_check(&budget, 512, follow, &plan, &result), passes);
    assert_int_equal(plan.runs, runs);
    assert_int_equal(result.runs, runs);
    assert_int_equal(result.allowed.bytes, 1000);
    assert_string_equal(result.message, message);
}

TEST(check_runs_a_near_miss_again) {
    assert_check((struct plan){.bytes = {1000}}, true, 1, "");
    assert_check((struct plan){.bytes = {3999, 1000}}, true, 2, "");
    assert_false(fuzzbudget_tripped());
    assert_check((struct plan){.bytes = {3999, 1001}}, false, 2,
                 "readCFB over budget for a 512-byte input: allocated 1001 bytes (budget 1000)");
    assert_true(fuzzbudget_tripped());
    assert_check((struct plan){.bytes = {4000}}, false, 1,
                 "readCFB over budget for a 512-byte input: allocated 4000 bytes (budget 1000)");
}

TEST(the_message_has_the_parts_that_broke) {
    fuzzbudget_result result;
    char name[400] = {0};
    fuzzbudget_budget budget = {memset(name, 'x', sizeof name - 1), 100, 0, 1000000, 0};
    assert_false(fuzzbudget_check(&budget, 1, follow, &(struct plan){.bytes = {5}, .sleep_ms = {5}},
                                  &result));
    assert_non_null(strstr(result.message, "x over budget for a 1-byte input: took "));
    assert_false(fuzzbudget_check(&budget, 1, follow,
                                  &(struct plan){.bytes = {101}, .sleep_ms = {5}}, &result));
    assert_non_null(strstr(result.message, ": allocated 101 bytes (budget 100) and took "));
    assert_non_null(strstr(result.message, "s (budget 1ms)"));
    assert_null(strstr(result.message, "note:"));
}

TEST(a_forgotten_time_limit_is_named) {
    fuzzbudget_result result;
    const fuzzbudget_budget budget = {.what = "readCFB", .bytes = 1000};
    assert_false(fuzzbudget_check(&budget, 8, follow, &(struct plan){.sleep_ms = {1}}, &result));
    assert_non_null(strstr(result.message, "readCFB over budget for an 8-byte input: took "));
    assert_non_null(strstr(result.message, ")\n  note:    time_ns is 0, which allows no time"));
}

TEST(an_exact_copy_is_equal_and_free_of_charge) {
    static char data[70000];
    for (size_t i = 0; i < sizeof data; i++)
        data[i] = (char)random_bits();
    assert_int_equal(fuzzbudget_measure(copy_input, data).bytes, 0);
    for (size_t size = 1; size < sizeof data; size += size / 3 + 1) {
        void *copy = fuzzbudget_exact_input(data, size);
        assert_memory_equal(copy, data, size);
        fuzzbudget_exact_input_free(copy, size);
    }
    assert_null(fuzzbudget_exact_input(NULL, 5));
    fuzzbudget_exact_input_free(NULL, 5);
}

// It spoils its input, and reuses one buffer for its result.
static fuzzbudget_output parse(const void *input, size_t size, void *argument) {
    static char buffer[8];
    struct plan *plan = argument;
    const char *result = plan->result[plan->runs];
    assert_int_equal(((char *)input)[size - 1]++, 0);
    follow(plan);
    return result ? (fuzzbudget_output){memcpy(buffer, result, 2), 2} : (fuzzbudget_output){0};
}

static void release(fuzzbudget_output output, void *plan) {
    ((struct plan *)plan)->released += output.data != NULL;
}

static bool never_equal(fuzzbudget_output first, fuzzbudget_output second, void *context) {
    return !first.data || !second.data || !context;
}

static unsigned broken_by(struct plan plan, size_t size, fuzzbudget_properties properties) {
    static char data[70000];
    fuzzbudget_findings findings;
    properties.parse = parse;
    properties.release = release;
    properties.context = &plan;
    unsigned broken = fuzzbudget_check_properties(&properties, data, size, &findings);
    int lines = 0;
    for (const char *at = findings.message; *at; at++)
        lines += *at == '\n';
    assert_int_equal(lines, __builtin_popcount(broken));
    assert_int_equal(plan.released, !!plan.result[0] + !!plan.result[1]);
    return broken;
}

TEST(each_property_is_reported_on_its_own) {
    const fuzzbudget_properties usual = {0};
    const fuzzbudget_properties strict = {.bytes = 10, .time_ns = 1000000};
    const fuzzbudget_properties custom = {.equal = never_equal};
    assert_int_equal(broken_by((struct plan){.bytes = {64 * MIB}, .result = {"a", "a"}}, 9, usual),
                     0);
    assert_int_equal(broken_by((struct plan){.bytes = {64 * MIB + 1}}, 9, usual),
                     FUZZBUDGET_TOO_MANY_BYTES);
    assert_int_equal(broken_by((struct plan){.result = {"a", "b"}}, 9, usual),
                     FUZZBUDGET_RESULTS_DIFFER);
    assert_int_equal(broken_by((struct plan){.result = {"a", NULL}}, 9, usual),
                     FUZZBUDGET_RESULTS_DIFFER);
    assert_int_equal(broken_by((struct plan){.result = {"a", "a"}}, 9, custom),
                     FUZZBUDGET_RESULTS_DIFFER);
    assert_int_equal(broken_by((struct plan){0}, 9, custom), 0);
    assert_int_equal(broken_by((struct plan){.sleep_ms = {1100, 0}}, 9, usual), 0);
    assert_int_equal(broken_by((struct plan){.sleep_ms = {3, 3}}, 65536, strict),
                     FUZZBUDGET_TOO_SLOW);
    assert_int_equal(broken_by((struct plan){.sleep_ms = {3, 3}}, 65537, strict), 0);
    assert_int_equal(broken_by((struct plan){{11, 0}, {3, 3}, {"a", "b"}, 0, 0}, 9, strict), 7);
}

static fuzzbudget_output count_in_place(const void *input, size_t size, void *runs) {
    *(char *)input = ++*(char *)runs;
    return (fuzzbudget_output){input, size};
}

static bool same_byte(fuzzbudget_output first, fuzzbudget_output second, void *runs) {
    return runs && *(const char *)first.data == *(const char *)second.data;
}

TEST(results_that_lie_in_the_input_are_kept_apart) {
    fuzzbudget_properties properties = {
        .parse = count_in_place, .context = &(char){0}, .equal = same_byte};
    assert_int_equal(fuzzbudget_check_properties(&properties, "a", 1, &(fuzzbudget_findings){0}),
                     FUZZBUDGET_RESULTS_DIFFER);
}

// What a call does: writes, recurses, and then measures `inner` if there is one.
struct exertion {
    size_t written;
    size_t depth;
    struct exertion *inner;
    fuzzbudget_full_cost cost;
};

static void *measure_exertion(void *argument);

static void exert(void *argument) {
    struct exertion *exertion = argument;
    write_to_null(exertion->written);
    recurse(exertion->depth);
    if (exertion->inner)
        measure_exertion(exertion->inner);
}

static void *measure_exertion(void *argument) {
    struct exertion *exertion = argument;
    exertion->cost = fuzzbudget_measure_full(exert, exertion);
    return NULL;
}

TEST(output_and_depth_are_measured_in_any_thread_and_nest) {
    for (int in_thread = 0; in_thread < 2; in_thread++) {
        struct exertion inner = {.written = 5, .depth = 50000};
        struct exertion outer = {.written = 100000, .depth = 300000, .inner = &inner};
        pthread_t thread;
        recurse(MIB);
        if (in_thread && pthread_create(&thread, NULL, measure_exertion, &outer) == 0)
            pthread_join(thread, NULL);
        else
            measure_exertion(&outer);
        assert_int_equal(inner.cost.written, 5);
        assert_int_equal(outer.cost.written, 100005);
        assert_in_range(inner.cost.stack, 50000, 50000 + 2048);
        assert_in_range(outer.cost.stack, 300000, 300000 + 2048);
    }
}

TEST(a_full_check_holds_all_four_budgets) {
    const fuzzbudget_full_budget budget = {{"render", MIB, 0, NONE, 0}, 1000, 10, 100000};
    fuzzbudget_full_result result;
    assert_true(fuzzbudget_check_full(
        &budget, 7, exert, &(struct exertion){.written = 1070, .depth = 90000}, &result));
    assert_string_equal(result.message, "");
    assert_false(
        fuzzbudget_check_full(&budget, 7, exert, &(struct exertion){.written = 1071}, &result));
    assert_string_equal(result.message, "render over budget for a 7-byte input: wrote 1071 bytes "
                                        "of output (budget 1070)");
    assert_false(
        fuzzbudget_check_full(&budget, 7, exert, &(struct exertion){.depth = 110000}, &result));
    assert_non_null(strstr(result.message, "bytes of stack (budget 100000)"));
}

static size_t generate_blanks(size_t count, void *buffer, size_t capacity, void *context) {
    (void)context;
    memset(buffer, ' ', count <= capacity ? count : 0);
    return count;
}

static size_t generate_one_size(size_t count, void *buffer, size_t capacity, void *context) {
    (void)count;
    return generate_blanks(10, buffer, capacity, context);
}

static void request_power(const void *input, size_t size, void *power) {
    assert_int_equal(strlen(input), size);
    request(*(const int *)power == 2 ? size * size : 100 * size);
}

static void work_exponentially(const void *input, size_t size, void *context) {
    (void)input, (void)context;
    for (uint64_t i = 0; !(i >> size); i++)
        keep(NULL);
}

TEST(growth_is_held_to_its_exponent) {
    fuzzbudget_growth_result result;
    fuzzbudget_growth growth = {"join", generate_blanks, request_power, &(int){2}, 1.5, 1000, 0};
    assert_false(fuzzbudget_check_growth(&growth, &result));
    assert_non_null(strstr(result.message, "join: allocation grows as size^"));
    assert_float_equal(result.bytes_exponent, 2, 0.1);
    assert_in_range(result.size, 880, 1000);
    growth.exponent = 2;
    assert_true(fuzzbudget_check_growth(&growth, &result));
    assert_string_equal(result.message, "");
    growth = (fuzzbudget_growth){"copy", generate_blanks, request_power, &(int){1}, 1, 10000, 0};
    assert_true(fuzzbudget_check_growth(&growth, &result));
    assert_float_equal(result.bytes_exponent, 1, 0.01);
    growth.generate = generate_one_size;
    assert_false(fuzzbudget_check_growth(&growth, &result));
    assert_non_null(strstr(result.message, "don't grow"));
    growth = (fuzzbudget_growth){"match", generate_blanks, work_exponentially, NULL, 3, 0, 0};
    assert_false(fuzzbudget_check_growth(&growth, &result));
    assert_non_null(strstr(result.message, "match: time grows"));
}

RUN(T(allowance_is_pro_rata_and_saturates), T(measure_is_exact_and_nests),
    T(measure_counts_other_threads), T(a_call_that_was_left_by_longjmp_is_over),
    T(check_runs_a_near_miss_again), T(the_message_has_the_parts_that_broke),
    T(a_forgotten_time_limit_is_named), T(an_exact_copy_is_equal_and_free_of_charge),
    T(each_property_is_reported_on_its_own), T(results_that_lie_in_the_input_are_kept_apart),
    T(output_and_depth_are_measured_in_any_thread_and_nest), T(a_full_check_holds_all_four_budgets),
    T(growth_is_held_to_its_exponent))
