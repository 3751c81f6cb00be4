split: auto  # auto, random, group or time; auto looks for repeated subjects, an order in time, and copied rows
group: null  # the column that names the subjects, each of which stays on one side
time: null  # the column of dates or numbers whose latest rows are tested
test_file: null  # a second table, which holds the test rows
test_fraction: 0.3
repeats: 10  # splits, each with a model of its own; the first is the one explained in full
max_total_rows: 50000  # large tables get fewer splits, to keep rows × splits within this; 50 inputs make a row
refit: false  # save a model trained on all rows, in place of the one that was tested
