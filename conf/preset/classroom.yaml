# @package _global_
# A smaller adder that shows the plateau, and then groks, in seconds.
task:
  modulus: 47
  train_fraction: 0.45
model:
  d_model: 64
  d_head: 16
  d_mlp: 256
training:
  epochs: 10000
  learning_rate: 3.0e-3
  weight_decay: 2.0
  evaluate_every: 50
  settle_epochs: 300
  settle_tolerance: 0.02
