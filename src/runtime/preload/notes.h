/* The file, in a recording's folder, that lists the programs which its processes tried to start.
 * Each note is a mark, a path and a NUL. */
#ifndef TL_RUNTIME_PRELOAD_NOTES_H
#define TL_RUNTIME_PRELOAD_NOTES_H

#define TL_STARTED_FILE "started"

enum { TL_STARTED_WITH_US = '+', TL_STARTED_WITHOUT_US = '-' }; /* in its environment */

#endif
