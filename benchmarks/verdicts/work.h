#ifndef BENCHMARKS_VERDICTS_WORK_H
#define BENCHMARKS_VERDICTS_WORK_H

#ifdef __cplusplus
extern "C"
#endif
    long
    work(void);

#endif
