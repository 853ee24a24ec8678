#include "binary/names.h"

#include "binary/runtime.h"
#include "unit.h"

static void expect(const char *function, const char *shown, const char *bare) {
    FREED char *first = names_without_templates(function);
    FREED char *second = names_bare(function);
    assert_string_equal(first, shown);
    assert_string_equal(second, bare);
}

TEST(templates_are_left_out) {
    expect("read_rows", "read_rows", "read_rows");
    expect("image::read_rows(int) const", "image::read_rows(int) const", "image::read_rows");
    expect("json::Result json::Reader<json::UTF8<char> >::Parse<0u, Stream>(Stream&)",
           "json::Reader<…>::Parse<…>(…)", "json::Reader::Parse");
    expect("(anonymous namespace)::Table<int>::grow(unsigned long)",
           "(anonymous namespace)::Table<…>::grow(…)", "(anonymous namespace)::Table::grow");
    expect("Stream<char>::operator>>(int&)", "Stream<…>::operator>>(…)", "Stream::operator>>");
    expect("bool Box<int>::operator<=<long>(long)", "Box<…>::operator<=<…>(…)", "Box::operator<=");
    const char *const unclear[] = {"decltype(u>u) R<int>::dt<int>(int)", "int (*pick<int>())(int)",
                                   "<fn() as core::ops::FnOnce<()>>::call_once"};
    for (size_t i = 0; i < COUNT_OF(unclear); i++)
        expect(unclear[i], unclear[i], unclear[i]);
    expect("Less<int>::operator()(int, int) const", "Less<…>::operator()(…)", "Less::operator()");
    expect("<png::Decoder as std::io::Read>::read", "<png::Decoder as std::io::Read>::read",
           "<png::Decoder as std::io::Read>::read");
}

TEST(rusts_older_names_are_decoded) {
    FREED char *method = names_of_rust("_$LT$r..S$LT$T$GT$$u20$as$u20$r..P$GT$::go::_$u7b$$u7b$"
                                       "closure$u7d$$u7d$::h034033b0de058694");
    assert_string_equal(method, "<r::S<T> as r::P>::go::{{closure}}");
    FREED char *other = names_of_rust("image::height_$LT$");
    assert_string_equal(other, "image::height_$LT$");
}

TEST(any_text_gives_a_name) {
    for (int round = 0; round < 20000; round++) {
        char function[24];
        random_text(function, sizeof function, "<>() :-a");
        FREED char *name = names_bare(function);
        assert_true(strlen(name) <= strlen(function));
        assert_true(*name || !*function);
    }
}

static bool is_runtime(const char *linker_name) {
    return runtime_has(&(struct symbol){.module = "/bin/parser", .linker_name = linker_name});
}

TEST(frames_of_rusts_own_crates_are_known) {
    assert_true(is_runtime("_RNvCs691rhTbG0Ee_7___rustc11___rdl_alloc"));
    assert_true(is_runtime("_RNvMs4_NtCsgAbc12_5alloc7raw_vecNtB5_11RawVecInner15try_allocate_in"));
    assert_true(is_runtime("_RINvNtNtCs1a_3std3sys9backtrace5beginFEuECs9z_6parser"));
    assert_true(
        is_runtime("_ZN63_$LT$alloc..alloc..Global$u20$as$u20$core..alloc..Allocator$GT$8"));
    assert_false(is_runtime("_RNvCs9z_6parser9read_rows"));
    assert_false(is_runtime("_RNvXNtCs9z_6parser5alloc4PoolNtNtCs1a_4core5clone5Clone5clone"));
    assert_false(is_runtime("_RNvCs9z_9allocator4take"));
    assert_false(is_runtime("_RN"));
}

RUN(T(templates_are_left_out), T(rusts_older_names_are_decoded), T(any_text_gives_a_name),
    T(frames_of_rusts_own_crates_are_known))
