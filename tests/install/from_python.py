"""A benchmark and a span with no C compiler, through the plain functions behind the macros."""

import ctypes
import sys

library = ctypes.CDLL(sys.argv[1])
for function in library.tally_loop_begin, library.tally_loop_next:
    function.argtypes, function.restype = [ctypes.c_void_p], ctypes.c_uint64
library.tally_span_begin.restype = ctypes.c_uint64
library.tally_span_end.argtypes = [ctypes.c_uint64]


@ctypes.CFUNCTYPE(None, ctypes.c_void_p)
def summing(b):
    steps = library.tally_loop_begin(b)
    while steps:
        for _ in range(steps):
            span = library.tally_span_begin(b"sum")
            sum(range(1000))
            library.tally_span_end(span)
        steps = library.tally_loop_next(b)


library.tally_bench_add(b"summing", summing, None)
words = [word.encode() for word in sys.argv[1:]]
sys.exit(library.tally_bench_main(len(words), (ctypes.c_char_p * len(words))(*words)))
