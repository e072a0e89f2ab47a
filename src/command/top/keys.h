/* What the reader of `tally top` has chosen, and how keys change it. */
#ifndef TL_COMMAND_TOP_KEYS_H
#define TL_COMMAND_TOP_KEYS_H

#include "command/top/layout.h"

/* Start from {0}. */
typedef struct tl_top {
    size_t tab;
    tl_choices choices[TL_TABS];
    bool has_chosen_tab; /* until then, it is the first that has anything */
    bool paused, whole, detailed, typing, helping, done;
} tl_top;

/* The chosen row's line, or else the first row's; NULL if there are no rows. */
const tl_screen_line *tl_chosen_line(const tl_lines *lines, const tl_choices *choices);

/* `key` is as getch gives it, and the rest are what is on the screen. */
void tl_top_press(tl_top *top, int key, const tl_screen_tab *tab, const tl_lines *lines);

extern const char *const tl_key_help[];

#endif
