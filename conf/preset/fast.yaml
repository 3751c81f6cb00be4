# @package _global_
# The default adder, grokked in hundreds of epochs. A steady rate this high makes the loss spike later.
training:
  epochs: 1000
  learning_rate: 0.02
  schedule: cosine
  betas: [0.9, 0.9]
  evaluate_every: 25
  stop_when_settled: false
