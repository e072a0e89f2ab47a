bench: bench.c orders.c orders.h
	$(CC) -O2 -g bench.c orders.c $$(pkg-config --cflags --libs tally-bench libcjson) -o $@
