/* --sort and --metric for the lists of a report other than spans, which are trees and see to their
 * own order. */
#ifndef TL_CORE_VIEW_ORDER_H
#define TL_CORE_VIEW_ORDER_H

#include "core/view/section.h"

/* Ranks the section's rows as its view asks, if it has the figures for that. Returns whether it
 * did. */
bool tl_section_order(tl_section *section);

#endif
