/* The per-address profile. All of these do nothing unless the launcher asked for one. */
#ifndef TL_TRANSLATOR_PROFILE_H
#define TL_TRANSLATOR_PROFILE_H

#include "translator/cache.h"

bool tl_profile_start(void);

/* The ledger's number for an open file. */
uint16_t tl_profile_module(int fd);

/* How many times each instruction that runs is now entered. */
extern int64_t tl_profile_weight;

/* An instruction of the block, as the ledger names it. */
uint64_t tl_profile_place(const tl_code_block *block, uint64_t pc);

/* The same for any address. It is 0 where nothing is mapped. */
uint64_t tl_profile_place_of(uint64_t pc);

void tl_profile_set_weight(int64_t next);

/* For tl_path_costs_flush: enters weighted runs of a block's first instructions. */
void tl_profile_add_runs(const tl_code_block *block, unsigned instructions, int64_t runs);

/* Clears the profile and its call paths, having first entered them in the ledger if `hand_in` is
 * set. */
void tl_profile_flush(bool hand_in);

#endif
