test_fraction: 0.3
repeats: 20  # random splits, each with a model of its own; the first is the one explained in full
max_total_rows: 100000  # large tables get fewer splits, to keep rows × splits within this; 50 inputs make a row
