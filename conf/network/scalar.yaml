# The chapter's scalar-autograd network.
defaults: [plain, _self_]

engine: scalar
hidden: [4, 2]
init: uniform
optimizer: sgd
learning_rate: 0.2
batch_size: 50
batches_per_epoch: 1  # an epoch is one step on a random batch
epochs: 2000
restarts: 16  # a ReLU layer of two units often dies
