/* Times at full speed, on a machine that flips between two speeds.
 *
 * A virtual machine runs at little more than half speed while another guest shares its core, in
 * spells of milliseconds to seconds. A median over both speeds is then one or the other by chance.
 * So a worker reads the CPU baseline before and after each batch, and if those readings show two
 * speeds, only the batches that ran at the higher one count. A benchmark's own times never have a
 * say in that: choosing by them would hide its slow steps, and bias its interval. */
#ifndef TL_MEASURE_SUITE_SLOW_SPELLS_H
#define TL_MEASURE_SUITE_SLOW_SPELLS_H

#include "measure/suite/runner.h"

/* One timed batch. */
typedef struct tl_spell_batch {
    uint64_t worker;
    double baseline; /* the slower of the readings on either side of it */
    double *costs;   /* per step, for each slot */
} tl_spell_batch;

typedef TL_LIST(tl_spell_batch) tl_spell_batches;

typedef struct tl_spells {
    tl_suite *suite;
    tl_arena arena;
    tl_spell_batches *batches; /* for each trial */
    tl_reals other_readings;   /* the controller's own */
    /* What tl_spells_find last found. */
    double full_speed, slow_speed; /* as readings of the baseline */
    double slow_share;
} tl_spells;

void tl_spells_open(tl_spells *spells, tl_suite *suite);

/* Reads the baseline here and now, which may show a speed that no batch has yet met. */
void tl_spells_look(tl_spells *spells);

/* Whether the baseline beside this benchmark's batches would tell of the machine. */
bool tl_spells_can_watch(const tl_trial *trial);

/* Keeps the last `count` timed batches of a worker's reply, before the worker is ended. */
void tl_spells_add(tl_spells *spells, const tl_runner *runner, uint64_t count);

/* Whether the readings so far show two speeds. */
bool tl_spells_find(tl_spells *spells);

/* After tl_spells_find has said so: whether more workers would give this benchmark a fair figure at
 * full speed, which it lacks so far. */
bool tl_spells_want_more(const tl_spells *spells, const tl_trial *trial);

/* If there were two speeds, leaves the trials with their samples at full speed where they have
 * enough for an interval, and says so in a warning. */
void tl_spells_close(tl_spells *spells);

#endif
