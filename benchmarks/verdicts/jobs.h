/* Small jobs for real libraries. The changes call them with one setting or another. Each checks
 * that the library did its work, and returns a number that depends on it. */
#ifndef BENCHMARKS_VERDICTS_JOBS_H
#define BENCHMARKS_VERDICTS_JOBS_H

#include "study.h"

/* These work on the text, so set them up with study_make_text. */
long job_zlib(int level);
long job_zstd(int level);
long job_lz4(bool verify);
long job_pcre2(const char *pattern, uint32_t options);

/* A table of 1,000 rows, in memory or with `in_file` in a temporary file. */
void job_sqlite_open(int flags, bool in_file, const char *pragma);
long job_sqlite_find(int key, bool prepare_again);
long job_sqlite_scan(void);

long job_expat(bool namespaces);
long job_jansson(size_t dump_flags);

/* `source` returns the function that job_lua calls. */
void job_lua_load(const char *source);
long job_lua(bool collect_garbage);

#endif
