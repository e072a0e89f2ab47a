tally_scenario(heap_counts counts.py)
