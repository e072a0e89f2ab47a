tally_scenario(bench_figures figures.py)
tally_scenario(bench_failures failures.py)
tally_scenario(bench_exact exact.py)
tally_scenario(bench_isolation isolation.py)
