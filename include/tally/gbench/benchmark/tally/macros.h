/* The macros that register benchmarks, and those that suites borrow from the library's header. */
#ifndef TALLY_GBENCH_MACROS_H
#define TALLY_GBENCH_MACROS_H

#include "barriers.h"
#include "family.h"

#define BENCHMARK_HAS_CXX11
#if __cplusplus >= 201703L
#define BENCHMARK_HAS_CXX17
#endif
#define BENCHMARK_EXPORT
#define BENCHMARK_UNUSED __attribute__((unused))
#define BENCHMARK_NOEXCEPT noexcept
#define BENCHMARK_OVERRIDE override
#define BENCHMARK_DONT_OPTIMIZE __attribute__((noinline))
#define BENCHMARK_UNREACHABLE() __builtin_unreachable()
#define BENCHMARK_BUILTIN_EXPECT(value, expected) __builtin_expect(value, expected)
#define BENCHMARK_DEPRECATED_MSG(message) __attribute__((deprecated(message)))
#define BENCHMARK_DISABLE_DEPRECATED_WARNING \
    _Pragma("GCC diagnostic push") _Pragma("GCC diagnostic ignored \"-Wdeprecated-declarations\"")
#define BENCHMARK_RESTORE_DEPRECATED_WARNING _Pragma("GCC diagnostic pop")

#define BENCHMARK_PRIVATE_UNIQUE_ID __COUNTER__
#define BENCHMARK_PRIVATE_CONCAT(a, b, c) BENCHMARK_PRIVATE_CONCAT2(a, b, c)
#define BENCHMARK_PRIVATE_CONCAT2(a, b, c) a##b##c
#define BENCHMARK_PRIVATE_CONCAT_NAME(Class, Method) Class##_##Method##_Benchmark
#define BENCHMARK_PRIVATE_NAME(...) \
    BENCHMARK_PRIVATE_CONCAT(benchmark_, BENCHMARK_PRIVATE_UNIQUE_ID, _)
#define BENCHMARK_PRIVATE_DECLARE(...) \
    static ::benchmark::internal::Benchmark *BENCHMARK_PRIVATE_NAME() BENCHMARK_UNUSED

/* Each of these is a declaration that `->Arg(8)` and the like may follow. */

#define TALLY_GBENCH_ADD_(...) \
    BENCHMARK_PRIVATE_DECLARE() = ::benchmark::internal::RegisterBenchmarkInternal(new __VA_ARGS__)
#define TALLY_GBENCH_FUNCTION_(name, ...) \
    TALLY_GBENCH_ADD_(::benchmark::internal::FunctionBenchmark(name, __VA_ARGS__))

#define BENCHMARK(...) TALLY_GBENCH_FUNCTION_(#__VA_ARGS__, __VA_ARGS__)
#define BENCHMARK_NAMED(function, name) TALLY_GBENCH_FUNCTION_(#function "/" #name, function)
#define BENCHMARK_TEMPLATE(function, ...) \
    TALLY_GBENCH_FUNCTION_(#function "<" #__VA_ARGS__ ">", function<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE1(function, a) TALLY_GBENCH_FUNCTION_(#function "<" #a ">", function<a>)
#define BENCHMARK_TEMPLATE2(function, a, b) \
    TALLY_GBENCH_FUNCTION_(#function "<" #a "," #b ">", function<a, b>)

#define BENCHMARK_CAPTURE(function, name, ...)  \
    TALLY_GBENCH_FUNCTION_(#function "/" #name, \
                           [](::benchmark::State &st) { function(st, __VA_ARGS__); })
#define BENCHMARK_TEMPLATE1_CAPTURE(function, a, name, ...) \
    BENCHMARK_CAPTURE(function<a>, name, __VA_ARGS__)
#define BENCHMARK_TEMPLATE2_CAPTURE(function, a, b, name, ...) \
    TALLY_GBENCH_FUNCTION_(#function "<" #a "," #b ">/" #name, \
                           [](::benchmark::State &st) { function<a, b>(st, __VA_ARGS__); })

#define BENCHMARK_WITH_ARG(function, a) BENCHMARK(function)->Arg((a))
#define BENCHMARK_WITH_ARG2(function, a, b) BENCHMARK(function)->Args({(a), (b)})
#define BENCHMARK_WITH_UNIT(function, unit) BENCHMARK(function)->Unit((unit))
#define BENCHMARK_RANGE(function, first, last) BENCHMARK(function)->Range((first), (last))
#define BENCHMARK_RANGE2(function, a, b, c, d) BENCHMARK(function)->RangePair((a), (b), (c), (d))

/* Fixtures. A class's name is made from macro arguments that have been expanded, and so is a
 * benchmark's. */

#define TALLY_GBENCH_CLASS_(Class, name, ...)              \
    class Class : public __VA_ARGS__                       \
    {                                                      \
      public:                                              \
        Class() { this->SetName(name); }                   \
                                                           \
      protected:                                           \
        void BenchmarkCase(::benchmark::State &) override; \
    };
#define TALLY_GBENCH_CASE_(Class, Method) \
    void BENCHMARK_PRIVATE_CONCAT_NAME(Class, Method)::BenchmarkCase

#define BENCHMARK_PRIVATE_DECLARE_F(Class, Method) \
    TALLY_GBENCH_CLASS_(Class##_##Method##_Benchmark, #Class "/" #Method, Class)
#define BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Class, Method, ...)                            \
    TALLY_GBENCH_CLASS_(Class##_##Method##_Benchmark, #Class "<" #__VA_ARGS__ ">/" #Method, \
                        Class<__VA_ARGS__>)
#define BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Class, Method, a, b)                       \
    TALLY_GBENCH_CLASS_(Class##_##Method##_Benchmark, #Class "<" #a "," #b ">/" #Method, \
                        Class<a, b>)
#define BENCHMARK_PRIVATE_REGISTER_F(Class) TALLY_GBENCH_ADD_(Class())

#define BENCHMARK_REGISTER_F(Class, Method) \
    BENCHMARK_PRIVATE_REGISTER_F(BENCHMARK_PRIVATE_CONCAT_NAME(Class, Method))

#define BENCHMARK_DEFINE_F(Class, Method) \
    BENCHMARK_PRIVATE_DECLARE_F(Class, Method) TALLY_GBENCH_CASE_(Class, Method)
#define BENCHMARK_TEMPLATE_DEFINE_F(Class, Method, ...)              \
    BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Class, Method, __VA_ARGS__) \
    TALLY_GBENCH_CASE_(Class, Method)
#define BENCHMARK_TEMPLATE1_DEFINE_F(Class, Method, a) BENCHMARK_TEMPLATE_DEFINE_F(Class, Method, a)
#define BENCHMARK_TEMPLATE2_DEFINE_F(Class, Method, a, b) \
    BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Class, Method, a, b) TALLY_GBENCH_CASE_(Class, Method)

#define TALLY_GBENCH_REGISTERED_CASE_(Class, Method) \
    BENCHMARK_REGISTER_F(Class, Method);             \
    TALLY_GBENCH_CASE_(Class, Method)
#define BENCHMARK_F(Class, Method) \
    BENCHMARK_PRIVATE_DECLARE_F(Class, Method) TALLY_GBENCH_REGISTERED_CASE_(Class, Method)
#define BENCHMARK_TEMPLATE_F(Class, Method, ...)                     \
    BENCHMARK_TEMPLATE_PRIVATE_DECLARE_F(Class, Method, __VA_ARGS__) \
    TALLY_GBENCH_REGISTERED_CASE_(Class, Method)
#define BENCHMARK_TEMPLATE1_F(Class, Method, a) BENCHMARK_TEMPLATE_F(Class, Method, a)
#define BENCHMARK_TEMPLATE2_F(Class, Method, a, b)             \
    BENCHMARK_TEMPLATE2_PRIVATE_DECLARE_F(Class, Method, a, b) \
    TALLY_GBENCH_REGISTERED_CASE_(Class, Method)

#define BENCHMARK_TEMPLATE_METHOD_F(Class, Method)                                       \
    template <class... Types> class Class##_##Method##_Template : public Class<Types...> \
    {                                                                                    \
      protected:                                                                         \
        using Base = Class<Types...>;                                                    \
        void BenchmarkCase(::benchmark::State &) override;                               \
    };                                                                                   \
    template <class... Types> void Class##_##Method##_Template<Types...>::BenchmarkCase
#define BENCHMARK_TEMPLATE_INSTANTIATE_F(Class, Method, ...)      \
    TALLY_GBENCH_ADD_(Class##_##Method##_Template<__VA_ARGS__>()) \
        ->Name(#Class "<" #__VA_ARGS__ ">/" #Method)

/* It ends with a declaration, to take the semicolon that follows. */
#define BENCHMARK_MAIN()                                                      \
    int main(int argc, char **argv) { return tally_gbench_main(argc, argv); } \
    int main(int, char **)

#endif
