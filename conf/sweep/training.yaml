# Any grid of your own, with no analysis: glassnet sweep training learning_rate=0.001,0.01 weight_decay=0,1
study: modular
training_only: true
common: []
grids: [[]]
