# @package _global_
# Every stage at a small size, to check an installation. Its results reproduce nothing.
task:
  modulus: 29
  train_fraction: 0.7
model:
  d_model: 64
  d_head: 16
  d_mlp: 128
training:
  epochs: 3000
  learning_rate: 5.0e-3
  weight_decay: 2.0
  evaluate_every: 50
  settle_epochs: 200
  settle_tolerance: 0.05
network:
  epochs: 200
splits:
  repeats: 3
