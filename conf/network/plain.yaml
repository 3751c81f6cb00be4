# Full-batch Adam and nothing else: the base of the chapter's recipes.
defaults: [default, _self_]

prior: 0.0
schedule: constant
batch_size: null
batches_per_epoch: null
standardize_target: false
