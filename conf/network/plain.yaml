# Full-batch Adam and nothing else: the base of the chapter's recipes.
defaults: [mlp, _self_]

l2_search: []
schedule: constant
batch_size: null
batches_per_epoch: null
standardize_target: false
