epochs: 40000  # the limit; a run that settles stops sooner
learning_rate: 1.0e-3
weight_decay: 1.0
betas: [0.9, 0.98]
warmup_epochs: 10
schedule: constant  # or cosine, which lowers the rate to zero at the last of `epochs`
evaluate_every: 100

batch_size: null  # at most this many pairs in a step; null is all of them, so that one epoch is one step
optimizer: adamw  # or grokfast, perpendicular or muon
loss: softmax  # or stablemax; the curves show the softmax's loss either way
init_scale: 1.0  # multiplies the first weights
start_from: null  # a checkpoint to go on from; it brings its own task, model and seed

stop_when_grokked: false  # as soon as over 99% of the test pairs are right
stop_when_settled: true
settle_epochs: 1000  # settled: for this long, every test pair is right and ...
settle_tolerance: 0.01  # ... the sum of squared weights moves by less than this share
