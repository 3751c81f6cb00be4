# Two logistic units feeding a third.
defaults: [plain, _self_]

hidden: [2]
activation: sigmoid
learning_rate: 0.2
epochs: 10000
restarts: 4  # so that the result needs no lucky seed
