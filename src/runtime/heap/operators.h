/* The forms of C++'s operator new and delete, under their mangled names on 64-bit systems. */
#ifndef TL_RUNTIME_HEAP_OPERATORS_H
#define TL_RUNTIME_HEAP_OPERATORS_H

/* X(name, parameters, arguments, what the standard says it does unless replaced) */
#define TL_NEW_FORMS(X)                                                                        \
    X(_Znwm, (size_t n), (n), allocate(n, 0, true))                                            \
    X(_Znam, (size_t n), (n), TL_HOOK(_Znwm)(n))                                               \
    X(_ZnwmRKSt9nothrow_t, (size_t n, void *tag), (n, tag), try_new(n))                        \
    X(_ZnamRKSt9nothrow_t, (size_t n, void *tag), (n, tag), try_new_array(n))                  \
    X(_ZnwmSt11align_val_t, (size_t n, size_t a), (n, a), allocate(n, a, true))                \
    X(_ZnamSt11align_val_t, (size_t n, size_t a), (n, a), TL_HOOK(_ZnwmSt11align_val_t)(n, a)) \
    X(_ZnwmSt11align_val_tRKSt9nothrow_t, (size_t n, size_t a, void *tag), (n, a, tag),        \
      try_aligned(n, a))                                                                       \
    X(_ZnamSt11align_val_tRKSt9nothrow_t, (size_t n, size_t a, void *tag), (n, a, tag),        \
      try_aligned(n, a))

#define TL_DELETE_FORMS(X)                                                                      \
    X(_ZdlPv, (void *p), (p), free(p))                                                          \
    X(_ZdaPv, (void *p), (p), TL_HOOK(_ZdlPv)(p))                                               \
    X(_ZdlPvm, (void *p, size_t n), (p, n), TL_HOOK(_ZdlPv)(p))                                 \
    X(_ZdaPvm, (void *p, size_t n), (p, n), TL_HOOK(_ZdaPv)(p))                                 \
    X(_ZdlPvRKSt9nothrow_t, (void *p, void *tag), (p, tag), TL_HOOK(_ZdlPv)(p))                 \
    X(_ZdaPvRKSt9nothrow_t, (void *p, void *tag), (p, tag), TL_HOOK(_ZdaPv)(p))                 \
    X(_ZdlPvSt11align_val_t, (void *p, size_t a), (p, a), free(p))                              \
    X(_ZdaPvSt11align_val_t, (void *p, size_t a), (p, a), TL_HOOK(_ZdlPvSt11align_val_t)(p, a)) \
    X(_ZdlPvmSt11align_val_t, (void *p, size_t n, size_t a), (p, n, a),                         \
      TL_HOOK(_ZdlPvSt11align_val_t)(p, a))                                                     \
    X(_ZdaPvmSt11align_val_t, (void *p, size_t n, size_t a), (p, n, a),                         \
      TL_HOOK(_ZdaPvSt11align_val_t)(p, a))                                                     \
    X(_ZdlPvSt11align_val_tRKSt9nothrow_t, (void *p, size_t a, void *tag), (p, a, tag),         \
      TL_HOOK(_ZdlPvSt11align_val_t)(p, a))                                                     \
    X(_ZdaPvSt11align_val_tRKSt9nothrow_t, (void *p, size_t a, void *tag), (p, a, tag),         \
      TL_HOOK(_ZdaPvSt11align_val_t)(p, a))

#define TL_OPERATORS(X) TL_NEW_FORMS(X) TL_DELETE_FORMS(X)

#define TL_OPERATOR_ID(name, ...) TL_OP##name,
typedef enum tl_operator { TL_OPERATORS(TL_OPERATOR_ID) TL_OPERATOR_COUNT } tl_operator;

#endif
