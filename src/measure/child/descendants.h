/* The processes that an interruption must end. On Linux these are all our descendants, wherever
 * they have moved; elsewhere only our own children are known. Everything is async-signal-safe. */
#ifndef TL_MEASURE_CHILD_DESCENDANTS_H
#define TL_MEASURE_CHILD_DESCENDANTS_H

#include <stdbool.h>
#include <sys/types.h>

/* Notes a child. One that is `spared` is left alone, with its own descendants. */
void tl_descendants_add(pid_t child, bool spared);
void tl_descendants_remove(pid_t child);

/* Spares the children that this process had before it executed tally, as in `tally ... > >(tee)`.
 */
void tl_descendants_spare_present(void);

/* Sends them the signal, and kills those that remain two seconds later. With `group_has_it`, the
 * members of our own process group are not sent it again. */
void tl_descendants_end(int number, bool group_has_it);

#endif
