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

void tl_profile_set_weight(int64_t next);

/* Enters one run of a block's first instructions, where a signal cut it short. */
void tl_profile_add_part(const tl_code_block *block, unsigned instructions);

void tl_profile_hand_in(void);
void tl_profile_forget(void);

#endif
