# One wider layer of logistic units.
defaults: [logistic_units, _self_]

hidden: [8]
