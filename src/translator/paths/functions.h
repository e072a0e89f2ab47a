/* Where functions begin and end, going by the unwind tables, which stripping leaves in place. */
#ifndef TL_TRANSLATOR_PATHS_FUNCTIONS_H
#define TL_TRANSLATOR_PATHS_FUNCTIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The code that one entry of the tables describes. A function's cold part has an entry of its own.
 * All code that no table lists, such as generated code, counts as one function of no size, and so
 * do PLTs. */
typedef struct tl_code_function {
    uint64_t start, size;
    uint64_t place;              /* of its start, as the ledger names it */
    uint32_t slot_count, unused; /* the slots that each of its paths has, and how many are free */
    uint32_t last_counter;       /* the latest site that counts in one of those slots, or 0 */
    struct tl_code_function *next_in_bucket;
} tl_code_function;

/* Returns false when there is too little address space. */
bool tl_functions_start(void);

/* Never NULL. The same code always gives the same pointer. */
tl_code_function *tl_function_at(uint64_t pc);

static inline bool tl_function_holds(const tl_code_function *function, uint64_t pc)
{
    return function->size ? pc - function->start < function->size : tl_function_at(pc) == function;
}

/* Whether `pc` holds `jmp *SLOT(%rip)` in no function. */
bool tl_is_plt_stub(uint64_t pc);

/* Call when code is unmapped. */
void tl_functions_forget(void);

#endif
