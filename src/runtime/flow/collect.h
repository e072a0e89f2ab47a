/* Flow's part in the life of the process: it adds up the threads' figures for a report, and follows
 * resets and forks. */
#ifndef TL_RUNTIME_FLOW_COLLECT_H
#define TL_RUNTIME_FLOW_COLLECT_H

/* Registers with the process and with the span profiler. The first probe calls it, so a static
 * program that has none links none of this code. Later calls do nothing. */
void tl_flow_register(void);

/* Misuses and limits that the report warns of, until the next reset. */
typedef enum tl_flow_warning {
    TL_WARN_OF_NAMES,
    TL_WARN_OF_OPEN_TASKS,
    TL_WARN_OF_STRAY_TASK,
    TL_FLOW_WARNINGS
} tl_flow_warning;

void tl_flow_warn(tl_flow_warning warning);

#endif
