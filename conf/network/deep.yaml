# Two layers of logistic units; the last has two, so that its activations can be drawn.
defaults: [logistic_units, _self_]

hidden: [4, 2]
