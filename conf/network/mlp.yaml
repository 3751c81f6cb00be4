# One ordinary MLP on standardized inputs, with an L2 penalty chosen by cross-validation.
defaults: [default, _self_]

hidden: [64]
ramps: 0
members: 1
blend: false
floor: false
l1: 0.0
l2_search: [0.1, 0.3, 1, 3, 10, 30, 100, 300]
shrinkage: 0
optimizer: adam
learning_rate: 0.04
schedule: exponential
batch_size: 128
batches_per_epoch: 32
fewest_batches: 1
epochs: 400
averaging: 0.0
early_stopping: false
patience: 50
validation_fraction: 0.15
