/* The environment variables that tally reads, in one table. */
#ifndef TL_CORE_BASE_VARIABLES_H
#define TL_CORE_BASE_VARIABLES_H

#define TL_VARIABLES(X)                                                       \
    X(NO_COLOR)         /* no colour, even on a terminal */                   \
    X(TALLY_BASELINE)   /* 0: no CPU baseline; 1: keep probing on a thread */ \
    X(TALLY_CLOCK)      /* "monotonic": never use the processor's timer */    \
    X(TALLY_CPU)        /* private: the sampling period */                    \
    X(TALLY_CPU_TIMER)  /* private: sample by timer */                        \
    X(TALLY_FUNCTIONS)  /* which instrumented functions become spans */       \
    X(TALLY_HEAP)       /* trace allocations: on, all or N */                 \
    X(TALLY_INTERVAL)   /* seconds between snapshots of a running program */  \
    X(TALLY_METRICS)    /* what spans measure */                              \
    X(TALLY_OUT)        /* where a profiled program saves its run */          \
    X(TALLY_OUT_OWNER)  /* private: the process that has claimed that file */ \
    X(TALLY_RECORD)     /* private: the folder of `tally record` */           \
    X(TALLY_REPORT)     /* flags for the table that it prints instead */      \
    X(TALLY_SAMPLE)     /* measure one span tree in N */                      \
    X(TALLY_SIGNAL)     /* the signal that asks for a report */               \
    X(TALLY_SPANS)      /* "off": record nothing until tally_spans_start */   \
    X(TALLY_TIMELINE)   /* how many single events to keep */                  \
    X(TALLY_TRANSLATOR) /* the counting translator's path */                  \
    X(TALLY_WORKER)     /* private: a benchmark worker's two descriptors */   \
    X(TERM)                                                                   \
    X(TMPDIR)

#define TL_VARIABLE_ID(name) TL_##name,
typedef enum tl_variable { TL_VARIABLES(TL_VARIABLE_ID) } tl_variable;

/* NULL if it is unset or empty, and always in a setuid program. */
const char *tl_variable_get(tl_variable variable);
const char *tl_variable_name(tl_variable variable);

#endif
