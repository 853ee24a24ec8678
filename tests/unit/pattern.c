#include "grow/candidates.h"
#include "grow/notation.h"
#include "grow/repetition.h"
#include "unit.h"

#define HEAD "fuzzbudget pattern 1\n"

// Returns what was said, which is empty if it was read.
static char *parse(struct pattern *pattern, const char *text) {
    FREED char *copy = memory_string(text);
    struct memory_stream said;
    FILE *real_stderr = stderr;
    stderr = memory_open(&said);
    bool is_read = notation_parse(pattern, "p", copy, strlen(copy));
    stderr = real_stderr;
    char *message = memory_close(&said);
    assert_int_equal(is_read, !*message);
    return message;
}

static void assert_renders(const char *text, uint64_t count, const char *expected, size_t length) {
    struct pattern pattern;
    FREED char *said = parse(&pattern, text);
    assert_string_equal(said, "");
    size_t size;
    FREED char *data = pattern_render(&pattern, count, &size);
    assert_int_equal(size, length);
    assert_memory_equal(data, expected, length);
    pattern_free(&pattern);
}
#define RENDERS(text, count, expected) assert_renders(text, count, expected, sizeof(expected) - 1)

TEST(pieces_numbers_and_pumps_make_their_bytes) {
    RENDERS(HEAD "\"[\" × n \"a\" \"]\" × n", 3, "[[[a]]]");
    RENDERS(HEAD "\"a\" × n \"b\" × n", 2, "aabb");
    RENDERS(HEAD "(\"..\" × i \"a\" i) × √n \"b\" × n", 9, "a0..a1....a2bbbbbbbbb");
    RENDERS(HEAD "('.' x i 'a') x sqrt(n)", 4, "a.a");
    RENDERS(HEAD "n \":\" (\"k\" decimal(5i+8) \",\") × n", 3, "3:k8,k13,k18,");
    RENDERS(HEAD "u16be(2n+1) u32le(n-1) varint(100n) (u8(i) \"\\0\") × n", 2,
            "\0\5\1\0\0\0\xc8\1\0\0\1\0");
}

TEST(a_pattern_as_people_type_and_save_it_is_the_same) {
    static const char *const texts[] = {
        "\xef\xbb\xbf"
        "fuzzbudget pattern 1\r\n\"<\" (\"a\" i) × n\r\n",
        "# mine\n\n Fuzzbudget  Pattern 1 # version\r'<'\t('a' I)*N",
        HEAD "“<”\xc2\xa0(‘a’ i) x n # note\n\n",
        HEAD "\"\\x3c\"\n(\"a\"\n decimal( 1 * i + 0 ))\n\xd7 n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        RENDERS(texts[i], 2, "<a0a1");
}

TEST(a_mistake_is_named) {
    static const char *const cases[][2] = {
        {"\"[\" × n", "p:1: a pattern starts with"},
        {"fuzzbudget pattern 2\n", "later release"},
        {HEAD "\n\"[ × n", "p:3: a quote isn't closed"},
        {HEAD "[ × n", "text in quotes"},
        {HEAD "\"[\" × 1000", "only be repeated n times"},
        {HEAD "(\"a\" × n) × n", "nested"},
        {HEAD "\"a\" × n × n", "must follow"},
        {HEAD "(\"a\"", "isn't closed"},
        {HEAD "\"a\" × i", "in a group"},
        {HEAD "(\"a\" × i) × n", "√n"},
        {HEAD "\"a\" × √n", "√n"},
        {HEAD "in zip: \"a\" × n", "envelope"},
        {HEAD "stream 0 to 1 of 'ab' 'a' × n", "its kind"},
        {HEAD "in zlib: stream 1 to 3 of 'ab'", "past its file"},
        {HEAD "in zlib: mend u8 at 0: size", "after the line"},
        {HEAD "stream 0 to 1 of 'ab'\nmend u8 at 0: size", "outside the stream"},
        {HEAD "stream 0 to 1 of 'ab'\nmend u16le at 1: size", "in the file"},
        {HEAD "stream 0 to 1 of 'ab'\nmend decimal at 1: size", "a mend is written"},
        {HEAD "\"a\"", "nothing is repeated"},
        {HEAD "\"\" × n", "nothing is repeated"},
        {HEAD "i \"a\" × n", "i counts"},
        {HEAD "\"\\q\" × n", "escapes"},
        {HEAD "\"\\012\" × n", "escapes"},
        {HEAD "u32le(9999999n) \"a\" × n", "factor"},
        {HEAD "extension \"../a\"\n\"a\" × n", "no slash"},
        {HEAD "resource speed\n\"a\" × n", "one of time"}};
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        struct pattern pattern;
        FREED char *said = parse(&pattern, cases[i][0]);
        if (!strstr(said, cases[i][1]))
            fail_msg("%s gave '%s'", cases[i][0], said);
        pattern_free(&pattern);
    }
}

static void assert_reads_back(const struct pattern *pattern) {
    struct memory_stream stream;
    notation_write(memory_open(&stream), pattern, "a comment");
    FREED char *text = memory_close(&stream);
    uint64_t count = pattern_count_adding(pattern, 1 + random_bits() % 3000);
    size_t size;
    FREED char *data = pattern_render(pattern, count, &size);
    assert_renders(text, count, data, size);
}

TEST(any_candidate_of_any_seed_is_written_and_read_back) {
    struct dice dice = {1};
    for (int round = 0; round < 300; round++) {
        char seed[80];
        size_t size = 1 + random_bits() % sizeof seed;
        for (size_t i = 0; i < size; i++)
            seed[i] =
                (char)(round % 2 ? "ab1 \n\"\\#<>"[random_bits() % 10] : (char)random_number());
        struct stock stock = {0};
        stock_add_seed(&stock, seed, size, ".a b", NULL, NULL);
        for (int i = 0; i < 20; i++) {
            struct pattern pattern = candidates_make(&stock, &dice, false);
            assert_reads_back(&pattern);
            pattern_free(&pattern);
        }
        stock_free(&stock);
    }
}

TEST(the_shortest_pieces_are_paired_around_a_letter) {
    static const char seed[] = "> some *words\n";
    struct stock stock = {0};
    stock_add_seed(&stock, seed, sizeof seed - 1, NULL, NULL, NULL);
    struct dice dice = {1};
    int pairs = 0;
    for (int i = 0; i < 10000; i++) {
        struct pattern pattern = candidates_make(&stock, &dice, false);
        FREED char *text = notation_format(&pattern, SIZE_MAX);
        pairs += !strcmp(text, "\">\" × n \"a\" \"*w\" × n");
        pattern_free(&pattern);
    }
    assert_true(pairs > 0);
    stock_free(&stock);
}

TEST(a_long_value_is_paired_with_the_lines_that_may_refer_to_it) {
    static const char seed[] = "see [r]\n[r]: url\n";
    struct stock stock = {0};
    stock_add_seed(&stock, seed, sizeof seed - 1, NULL, NULL, NULL);
    struct dice dice = {1};
    int pairs = 0;
    for (int i = 0; i < 10000; i++) {
        struct pattern pattern = candidates_make(&stock, &dice, false);
        FREED char *text = notation_format(&pattern, SIZE_MAX);
        pairs += !strcmp(text, "\"see [r]\\n\" × n \"[r]: \" \"urlurlurl\" × n \"\\n\"");
        pattern_free(&pattern);
    }
    assert_true(pairs > 0);
    stock_free(&stock);
}

static void assert_is_drawn(const char *seed, size_t size, const char *wanted) {
    struct stock stock = {0};
    stock_add_seed(&stock, seed, size, NULL, NULL, NULL);
    struct dice dice = {1};
    bool is_drawn = false;
    for (int i = 0; i < 300000 && !is_drawn; i++) {
        struct pattern pattern = candidates_make(&stock, &dice, false);
        FREED char *text = notation_format(&pattern, SIZE_MAX);
        is_drawn = !strcmp(text, wanted);
        pattern_free(&pattern);
    }
    stock_free(&stock);
    if (!is_drawn)
        fail_msg("%s wasn't drawn", wanted);
}
#define DRAWS(seed, wanted) assert_is_drawn(seed, sizeof(seed) - 1, wanted)

TEST(marks_chains_tables_and_stairs_are_drawn) {
    DRAWS("plain", "\"(\" × n");
    DRAWS("plain", "\"![\" × n");
    DRAWS("a=b\n$a\n",
          "\"a0=b\\n\" (\"a\" decimal(i+1) \"=$a\" i \"$a\" i \"\\n\") × n \"$a\" n \"\\n\"");
    DRAWS("|a|\n|-|\n|b|\n", "\"|a\" × n \"|\\n\" \"|-\" × n \"|\\n\" \"a\\n\" × n");
    DRAWS("- a\n", "(\"  \" × i \"- a\\n\") × √n");
}

TEST(a_deflated_seed_is_pumped_inside_and_deflated_again) {
    for (enum envelope_kind kind = ENVELOPE_ZLIB; kind <= ENVELOPE_GZIP; kind++) {
        size_t size = 3;
        FREED char *seed = envelope_close(&(struct envelope){.kind = kind}, "a,b", &size);
        FREED char *text = memory_format("in %s: \"a\" \",\" × n \"b\"", envelope_names[kind]);
        assert_is_drawn(seed, size, text);
        struct pattern pattern;
        FREED char *file = memory_format(HEAD "%s", text);
        free(parse(&pattern, file));
        FREED char *data = pattern_render(&pattern, 3, &size);
        struct streams streams = streams_find(data, size);
        assert_int_equal(streams.list.count, 1);
        assert_int_equal(streams.list.items->kind, kind);
        FREED char *content = streams_inflate(&streams, streams.list.items, SIZE_MAX);
        assert_string_equal(content, "a,,,b");
        assert_int_equal(pattern_size(&pattern, 3), 5);
        free(streams.list.items);
        pattern_free(&pattern);
    }
}

// The length gains a digit, which moves the end that the last number points at.
TEST(numbers_around_a_stream_follow_it_and_each_other) {
    struct pattern pattern;
    FREED char *said =
        parse(&pattern, HEAD "in deflate: u32le(99991i) × n\n"
                             "stream 2 to 3 of \"1:S;\\0\\0;7\"\n"
                             "mend decimal at 0: span 2 to 3\n"
                             "mend u16be at 4: size\nmend decimal at 7: span 0 to 7\n");
    assert_string_equal(said, "");
    assert_reads_back(&pattern);
    for (uint64_t count = 1; count < 400; count++) {
        size_t size;
        FREED char *data = pattern_render(&pattern, count, &size);
        char *stream;
        size_t length = strtoul(data, &stream, 10);
        const unsigned char *after = (unsigned char *)stream + 1 + length;
        assert_int_equal(after[0], ';');
        assert_int_equal(after[1] << 8 | after[2], 4 * count);
        assert_int_equal(strtoul((const char *)after + 4, NULL, 10),
                         (const char *)after + 4 - data);
    }
    pattern_free(&pattern);
}

TEST(n_stops_where_a_count_would_overflow) {
    struct pattern pattern;
    free(parse(&pattern, HEAD "u16le(2n+5) u8(i) × n"));
    assert_int_equal(pattern_count_max(&pattern, PATTERN_INPUT_MAX), 32765);
    assert_int_equal(pattern_count_max(&pattern, 100), 98);
    pattern_free(&pattern);
}

TEST(a_repetition_gives_its_pattern_back) {
    static const char *const texts[] = {
        "\"[\" × n", "\"9\" × n", "\"x=\" \"(\" × n \"y\" \"),\" × n \";\"",
        "\"<a\" (\" b\" i \"='7'\") × n \"/>\"", "\"RECS\" u32le(n) \"abcdef\" × n"};
    for (size_t i = 0; i < COUNT_OF(texts); i++) {
        struct pattern pattern;
        FREED char *file = memory_format(HEAD "%s", texts[i]);
        free(parse(&pattern, file));
        size_t size;
        FREED char *data = pattern_render(&pattern, 3000, &size);
        pattern_free(&pattern);
        assert_int_equal(repetition_find(data, size, &pattern), 3000);
        FREED char *text = notation_format(&pattern, SIZE_MAX);
        assert_string_equal(text, texts[i]);
        pattern_free(&pattern);
    }
    char noise[5000];
    for (size_t i = 0; i < sizeof noise; i++)
        noise[i] = (char)(i < 2000 ? 'a' : random_bits());
    assert_int_equal(repetition_find(noise, sizeof noise, &(struct pattern){0}), 0);
}

TEST(a_dictionary_is_read_as_afl_fuzz_reads_it) {
    struct stock stock = {0};
    char *text =
        memory_string("\xef\xbb\xbf# words\r\n\r\na@1 = \"\\x00\\\"\\\\\" \r\n\"say \"hi\"\"\n");
    assert_true(stock_parse_dictionary(&stock, "d", text, strlen(text)));
    assert_int_equal(stock.words.count, 2);
    assert_int_equal(stock.words.items[0].length, 3);
    assert_memory_equal(stock.words.items[0].text, "\0\"\\", 3);
    assert_int_equal(stock.words.items[1].length, 8);
    assert_memory_equal(stock.words.items[1].text, "say \"hi\"", 8);
    stock_free(&stock);
}

RUN(T(numbers_around_a_stream_follow_it_and_each_other),
    T(marks_chains_tables_and_stairs_are_drawn),
    T(a_deflated_seed_is_pumped_inside_and_deflated_again),
    T(pieces_numbers_and_pumps_make_their_bytes),
    T(a_pattern_as_people_type_and_save_it_is_the_same), T(a_mistake_is_named),
    T(any_candidate_of_any_seed_is_written_and_read_back),
    T(the_shortest_pieces_are_paired_around_a_letter),
    T(a_long_value_is_paired_with_the_lines_that_may_refer_to_it),
    T(n_stops_where_a_count_would_overflow), T(a_repetition_gives_its_pattern_back),
    T(a_dictionary_is_read_as_afl_fuzz_reads_it))
