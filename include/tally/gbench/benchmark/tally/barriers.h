/* DoNotOptimize and ClobberMemory. Unlike tally_keep, these leave a value in whichever register or
 * memory it is in, so a suite's steps take no more instructions than they did. */
#ifndef TALLY_GBENCH_BARRIERS_H
#define TALLY_GBENCH_BARRIERS_H

#include <type_traits>

#define BENCHMARK_ALWAYS_INLINE __attribute__((always_inline))

namespace benchmark
{
namespace internal
{

/* Anything else would be copied for a constraint that allows a register. */
template <class T> constexpr bool FitsRegister()
{
    return __is_trivially_copyable(T) && !std::is_array<T>::value && sizeof(T) <= sizeof(void *) &&
           (sizeof(T) & (sizeof(T) - 1)) == 0;
}

enum class Escape { ReadSmall, ReadLarge, WriteSmall, WriteLarge };
template <Escape> struct How {
};

template <class T> constexpr Escape EscapeFor()
{
    return std::is_const<typename std::remove_all_extents<T>::type>::value
               ? (FitsRegister<T>() ? Escape::ReadSmall : Escape::ReadLarge)
               : (FitsRegister<T>() ? Escape::WriteSmall : Escape::WriteLarge);
}

/* Each compiler takes the fewest instructions with the alternatives in this order. */
#ifdef __clang__
#define TALLY_GBENCH_ANYWHERE_ "r,m"
#else
#define TALLY_GBENCH_ANYWHERE_ "m,r"
#endif

template <class T> inline BENCHMARK_ALWAYS_INLINE void Expose(T &value, How<Escape::ReadSmall>)
{
    __asm__ __volatile__("" : : TALLY_GBENCH_ANYWHERE_(value) : "memory");
}

template <class T> inline BENCHMARK_ALWAYS_INLINE void Expose(T &value, How<Escape::ReadLarge>)
{
    __asm__ __volatile__("" : : "m"(value) : "memory");
}

template <class T> inline BENCHMARK_ALWAYS_INLINE void Expose(T &value, How<Escape::WriteSmall>)
{
    __asm__ __volatile__("" : "+" TALLY_GBENCH_ANYWHERE_(value) : : "memory");
}

template <class T> inline BENCHMARK_ALWAYS_INLINE void Expose(T &value, How<Escape::WriteLarge>)
{
    __asm__ __volatile__("" : "+m"(value) : : "memory");
}

} // namespace internal

template <class T> inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(const T &value)
{
    internal::Expose(value, internal::How<internal::EscapeFor<const T>()>());
}

template <class T> inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(T &value)
{
    internal::Expose(value, internal::How<internal::EscapeFor<T>()>());
}

template <class Result, class... Parameters>
inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(Result (&function)(Parameters...))
{
    DoNotOptimize(&function);
}

/* gcc would move a double to an integer register, and back at every step. */
#if defined(__x86_64__) && !defined(__clang__)
inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(double &value)
{
    __asm__ __volatile__("" : "+m,x"(value) : : "memory");
}

inline BENCHMARK_ALWAYS_INLINE void DoNotOptimize(float &value)
{
    __asm__ __volatile__("" : "+m,x"(value) : : "memory");
}
#endif

inline BENCHMARK_ALWAYS_INLINE void ClobberMemory() { __atomic_signal_fence(__ATOMIC_ACQ_REL); }

} // namespace benchmark

#endif
