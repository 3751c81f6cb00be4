# @package _global_
# The thesis's recipe, to the letter.
task:
  train_fraction: 0.7
training:
  epochs: 50000
  stop_when_settled: false
