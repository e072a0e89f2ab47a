/* Stops the optimiser from removing the work that you mean to measure.
 *
 *   tally_keep(expression)   The value must be computed, and memory brought up to date.
 *   tally_opaque(variable)   The compiler forgets what the variable holds and what it points to, so
 *                            it cannot fold a call that uses it, or hoist one out of the loop.
 *
 * Both take any type, and neither changes a value or copies an object, however large. The compiler
 * still knows a `const` variable. */
#ifndef TALLY_BARRIER_H
#define TALLY_BARRIER_H

#include "base.h"

#define TALLY_INLINE_ static __inline__ __attribute__((always_inline, unused))

/* A small value passes through an integer register. Asking for "+r,m" on the variable itself, as
 * is usual, makes gcc lose floating-point values. */
TALLY_INLINE_ void tally_hide_(const volatile void *object, size_t size, int read_only)
{
    uintptr_t word = 0;
    if (read_only || size > sizeof word) {
        __asm__ __volatile__("" : : "r"(object) : "memory");
        return;
    }
    union {
        const volatile void *given;
        void *plain;
    } address = {object};
    __builtin_memcpy(&word, address.plain, size < sizeof word ? size : sizeof word);
    __asm__ __volatile__("" : "+r"(word) : : "memory");
    __builtin_memcpy(address.plain, &word, size < sizeof word ? size : sizeof word);
}

#ifdef __cplusplus

extern "C++" {
template <class T> TALLY_INLINE_ void tally_keep(const T &value)
{
    if (sizeof value > sizeof(uintptr_t) || !__is_trivially_copyable(T)) {
        tally_hide_(__builtin_addressof(value), sizeof value, 1);
        return;
    }
    uintptr_t word = 0;
    __builtin_memcpy(
        &word,
        const_cast<const void *>(static_cast<const volatile void *>(__builtin_addressof(value))),
        sizeof value < sizeof word ? sizeof value : sizeof word);
    __asm__ __volatile__("" : : "r"(word) : "memory");
}

template <class T> TALLY_INLINE_ void tally_keep(T *pointer) /* or a function, which has no size */
{
    __asm__ __volatile__("" : : "r"(pointer) : "memory");
}

template <class T> TALLY_INLINE_ void tally_opaque(T &variable)
{
    /* NOLINTNEXTLINE(bugprone-sizeof-expression): it may well be a pointer */
    tally_hide_(__builtin_addressof(variable), sizeof(T), !__is_trivially_copyable(T));
}

template <class T> TALLY_INLINE_ void tally_opaque(const T &variable)
{
    tally_hide_(__builtin_addressof(variable), sizeof variable, 1);
}
}

#else

/* A large struct or union is handed over where it lies, since a variable to hold it would be a
 * copy. Only the chosen branch is evaluated, but both must compile for every type. */
#define tally_keep(...)                                                           \
    __builtin_choose_expr(TALLY_IS_LARGE_((__VA_ARGS__)),                         \
                          TALLY_KEEP_IN_PLACE_(__builtin_choose_expr(             \
                              TALLY_IS_LARGE_((__VA_ARGS__)), (__VA_ARGS__), 0)), \
                          TALLY_KEEP_COPY_(__VA_ARGS__))

/* The comma turns an array or a function into a pointer, and a bit-field into an integer. */
#define TALLY_TYPE_(x) __typeof__((void)0, x)
enum { TALLY_STRUCT_CLASS_ = 12, TALLY_UNION_CLASS_ = 13 };
#define TALLY_HAS_CLASS_(x, class) (__builtin_classify_type(*(TALLY_TYPE_(x) *)0) == (class))
#define TALLY_IS_LARGE_(x)                         \
    (sizeof(TALLY_TYPE_(x)) > sizeof(uintptr_t) && \
     (TALLY_HAS_CLASS_(x, TALLY_STRUCT_CLASS_) || TALLY_HAS_CLASS_(x, TALLY_UNION_CLASS_)))

#ifdef __clang__
#define TALLY_KEEP_IN_PLACE_(x) __extension__({ __asm__ __volatile__("" : : "rm"(x) : "memory"); })
#else
/* gcc copies for "rm", and refuses a function's result for "m". Within a conditional that it cannot
 * fold at once, it takes any value and copies none. */
#define TALLY_KEEP_IN_PLACE_(x)                                                      \
    __extension__({                                                                  \
        TALLY_TYPE_(x) *tally_none_ = 0;                                             \
        __asm__ __volatile__("" : : "m"(tally_none_ ? *tally_none_ : x) : "memory"); \
    })
#endif

#define TALLY_KEEP_COPY_(...)                                                                     \
    __extension__({                                                                               \
        __auto_type tally_kept_ = ((void)0, (__VA_ARGS__));                                       \
        tally_hide_(&tally_kept_, sizeof(__typeof__(tally_kept_)), TALLY_IS_CONST_(tally_kept_)); \
    })

#define tally_opaque(variable) \
    tally_hide_(&(variable), sizeof(__typeof__(variable)), TALLY_IS_CONST_(variable))

#define TALLY_IS_CONST_(x) \
    (__extension__ __builtin_types_compatible_p(__typeof__(x) *, const __typeof__(x) *))

#endif
#endif
