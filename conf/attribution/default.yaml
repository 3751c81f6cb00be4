method: auto  # auto, exact or sampled; auto is exact wherever the budget allows
budget: null  # most work for one explanation, in multiply-adds; null is the engine's default
permutations: null  # orders of the features to sample for each row; null is the engine's default
max_rows: 1000  # rows to explain: the test rows, and for rows.html training rows as far as there is room
compare: true  # also run DeepExplainer and the gradient methods
