# For any table, without tuning.
hidden: [32]  # units in each hidden layer of a member; [] is a linear model
depth: null  # if set, this many hidden layers, each as wide as `width` or else the first of `hidden`
width: null  # if set, this many units in every hidden layer
activation: relu  # relu, leaky_relu, gelu, tanh or sigmoid
init: torch  # torch (as nn.Linear), uniform (±1), xavier or he
batch_norm: false  # normalize each hidden layer before its activation
ramps: 32  # the most ramps between an input's quantiles, which the first layer sees beside its value; 0 is off
members: 4  # networks whose outputs are averaged; under early stopping, each holds out other rows
blend: true  # on small tables, mix in least squares as far as the held-out rows call for it
floor: true  # a target that is never negative gets no negative predictions

dropout: 0.0  # chance that a hidden unit is silenced, per row and step
l1: 2.0e-5  # adds l1 · Σ|weight| to the loss
l2: 0.0  # adds l2 · Σweight² to the loss
l2_search: []  # cross-validation picks one of these, and l2 grows by it / rows
weight_decay: 0.0  # the optimizer's own decay, as in torch.optim
shrinkage: 4000  # a decay as in adamw, of this × the share of the loss that is left / (rows + 1000)
noise: 0.0  # standard deviation of the noise added to the inputs at each step

optimizer: adamw  # sgd, adam (decay joins the gradient) or adamw (decay acts on the weights)
learning_rate: 0.02  # the highest rate of the schedule
schedule: one_cycle  # constant, step, exponential or one_cycle
final_rate_share: 0.025  # a schedule ends at this share of learning_rate
rate_drops: 2  # how many times the step schedule drops, at even intervals

batch_size: 256  # rows per step; null is all of them
batches_per_epoch: 32  # the most steps in an epoch, which bounds the time on large tables; null is no limit
fewest_batches: 16  # a small table is shuffled again until its epoch has this many steps
epochs: 100  # each draws fresh batches
averaging: 0.7  # the model is a running average of the weights, which keeps this share each epoch; 0 is off
early_stopping: true  # hold out rows, and keep the weights that did best on them
patience: 20  # epochs without a better validation loss before stopping
validation_fraction: 0.125  # share of the training rows that early stopping holds out

restarts: 1  # starts per model; the lowest validation loss wins, or else the lowest training loss
standardize_target: true  # regression trains on a standardized target; predictions keep its units
engine: torch  # torch, or scalar for the pure-Python autograd network
