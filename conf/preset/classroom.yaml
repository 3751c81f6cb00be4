# @package _global_
# A smaller adder that shows the plateau, and then groks, in seconds.
task:
  modulus: 59
  train_fraction: 0.38
model:
  d_model: 64
  d_head: 16
  d_mlp: 256
training:
  epochs: 4000
  learning_rate: 2.0e-3
  weight_decay: 3.0
  evaluate_every: 50
  settle_epochs: 300
  settle_tolerance: 0.03
