# Full-batch AdamW, so one epoch is one step.
epochs: 40000  # the limit; a run that settles stops sooner
learning_rate: 1.0e-3
weight_decay: 1.0
betas: [0.9, 0.98]
warmup_epochs: 10
evaluate_every: 100

stop_when_settled: true
settle_epochs: 1000  # settled: for this long, every test pair is right and ...
settle_tolerance: 0.01  # ... the sum of squared weights moves by less than this share
