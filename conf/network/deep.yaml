# Two layers of logistic units; the last has two, so that its activations can be drawn.
defaults: [logistic_units, _self_]

hidden: [4, 2]
restarts: 8  # a single start sometimes settles in a poor minimum
