/* Functions' names, from the symbol to what a person reads. */
#include "core/view/names.h"
#include "core/symbols/rust.h"
#include "support/unit.h"

static void assert_demangles(const char *symbol, const char *expected)
{
    tl_text name = {0};
    bool is_rust = tl_demangle_rust_v0(symbol, &name) || tl_demangle_rust_legacy(symbol, &name);
    assert_string_equal(is_rust ? name.bytes : "(refused)", expected);
    tl_text_free(&name);
}

/* The expected names are llvm-cxxfilt's and c++filt's. */
TEST(both_of_rusts_manglings_are_read)
{
    assert_demangles("_RNvCs12_4shop5total", "shop::total");
    assert_demangles("_RNCNvC4shop5totals_0B3_", "shop::total::{closure#1}");
    assert_demangles("_RINvC4shop4sortTRShAlj4_EEB2_", "shop::sort::<(&[u8], [i32; 4])>");
    assert_demangles("_RNvXC4shopNtB2_4CartNtC4core4Drop4drop", "<shop::Cart as core::Drop>::drop");
    assert_demangles("_RINvC1a1fFG_UKCRL0_eEbE",
                     "a::f::<for<'a> unsafe extern \"C\" fn(&'a str) -> bool>");
    assert_demangles("_RINvC1a1fDNtB2_4Iterp4ItemhEL_E", "a::f::<dyn a::Iter<Item = u8>>");
    assert_demangles("_RNvC1au9gre_6ka8i", "a::größe");
    assert_demangles("_ZN4shop19Cart$LT$T$C$$RF$$GT$17h0123456789abcdefE", "(refused)");
    assert_demangles("_ZN4shop20Cart$LT$T$C$$RF$$GT$17h0123456789abcdefE.llvm.7",
                     "shop::Cart<T,&>::h0123456789abcdef.llvm.7");
}

TEST(other_symbols_and_endless_ones_are_refused)
{
    static const char *const symbols[] = {"_Read", "_R", "_RB_", "_RNvC9a", "_ZN4shop5totalEv",
                                          "main"};
    for (size_t i = 0; i < TL_COUNT(symbols); i++)
        assert_demangles(symbols[i], "(refused)");
    char deep[1024] = "_RINvC1a1f";
    memset(deep + strlen(deep), 'R', 1000);
    assert_demangles(deep, "(refused)");
}

TEST(names_lose_their_arguments_and_what_the_compiler_added)
{
    static const char *const cases[][2] = {
        {"grow", "grow"},
        {"grow.part.0.isra.0", "grow"},
        {"grow.constprop.3", "grow"},
        {"__GI_strlen", "strlen"},
        {"grow.cold", "grow"},
        {"grow.llvm.8812", "grow"},
        {"libz.so.1+0x3f20", "libz.so.1+0x3f20"},
        {"[generated code]", "[generated code]"},
        {"tally_body_sort(tally_bench*) [clone .cold]", "sort"},
        {"void a::f<std::pair<int, int> >(int (*)(int))", "a::f"},
        {"(anonymous namespace)::T::get() const &", "T::get"},
        {"a::name[abi:cxx11](int)", "a::name"},
        {"std::__cxx11::basic_string<char>::size() const", "std::basic_string::size"},
        {"main::{lambda(int)#1}::operator()(int) const", "main::{lambda#1}::operator()"},
        {"operator<<(S&, T const&)", "operator<<"},
        {"S<int>& std::operator<< <int>(S<int>&)", "std::operator<<"},
        {"T::operator unsigned long() const", "T::operator unsigned long"},
        {"operator new[](unsigned long)", "operator new[]"},
        {"my_operator<int>(int)", "my_operator"},
        {"std::enable_if<(1)>(0), int>::type f<1>()", "f"},
        {"shop::total::h0123456789abcdef.llvm.7", "shop::total"},
        {"shop::sort::<fn(u8) -> bool>", "shop::sort"},
        {"<shop::Cart<T> as core::Drop>::drop", "shop::Cart::drop"},
        {"<[T] as shop::Sum<T>>::sum", "shop::Sum::sum"},
        {"alloc::str::<impl str>::to_uppercase", "alloc::str::to_uppercase"},
        {"tally_body_", "tally_body_"},
        {"odd(", "odd("},
    };
    tl_arena arena = {0};
    for (size_t i = 0; i < TL_COUNT(cases); i++)
        assert_string_equal(tl_brief_function(&arena, cases[i][0]), cases[i][1]);
    tl_arena_free(&arena);
}

TEST(the_users_code_is_told_from_the_systems)
{
    assert_true(tl_is_library_code("_int_free", "./malloc/malloc.c", "libc.so.6"));
    assert_true(tl_is_library_code("inflate", NULL, "/usr/lib/x86_64-linux-gnu/libz.so.1"));
    assert_true(tl_is_library_code("push_back", "/usr/include/c++/12/bits/stl_vector.h", "shop"));
    assert_true(tl_is_library_code("malloc", NULL, "shop"));
    assert_false(tl_is_library_code("core::parse", "/home/a/core.cc", "shop"));
    assert_false(tl_is_library_code("parse", NULL, "/home/a/lib/libcart.so"));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(both_of_rusts_manglings_are_read),
        cmocka_unit_test(other_symbols_and_endless_ones_are_refused),
        cmocka_unit_test(names_lose_their_arguments_and_what_the_compiler_added),
        cmocka_unit_test(the_users_code_is_told_from_the_systems),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
