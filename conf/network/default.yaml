# For any table, without tuning.
hidden: [64]  # units in each hidden layer; [] is a linear model
depth: null  # if set, this many hidden layers, each as wide as `width` or else the first of `hidden`
width: null  # if set, this many units in every hidden layer
activation: relu  # relu, leaky_relu, gelu, tanh or sigmoid
init: torch  # torch (as nn.Linear), uniform (±1), xavier or he
batch_norm: false  # normalize each hidden layer before its activation

dropout: 0.0  # chance that a hidden unit is silenced, per row and step
l1: 0.0  # adds l1 · Σ|weight| to the loss
l2: 0.0  # adds l2 · Σweight² to the loss
l2_search: [0.1, 0.3, 1, 3, 10, 30, 100, 300]  # cross-validation picks one, and l2 grows by it / rows; [] is off
weight_decay: 0.0  # the optimizer's own decay, as in torch.optim
noise: 0.0  # standard deviation of the noise added to the inputs at each step

optimizer: adam  # sgd, adam (decay joins the gradient) or adamw (decay acts on the weights)
learning_rate: 0.04  # at the first epoch
schedule: exponential  # constant, step or exponential
final_rate_share: 0.025  # a schedule ends at this share of learning_rate
rate_drops: 2  # how many times the step schedule drops, at even intervals

batch_size: 128  # rows per step; null is all of them
batches_per_epoch: 32  # the most steps in an epoch, which bounds the time on large tables; null is no limit
epochs: 400  # each draws fresh batches
early_stopping: false  # hold out rows, and keep the weights that did best on them
patience: 50  # epochs without a better validation loss before stopping
validation_fraction: 0.15  # share of the training rows that early stopping holds out

restarts: 1  # starts per model; the lowest validation loss wins, or else the lowest training loss
standardize_target: true  # regression trains on a standardized target; predictions keep its units
engine: torch  # torch, or scalar for the pure-Python autograd network
