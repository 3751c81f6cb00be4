# What `glassnet inspect` is told of a checkpoint. null leaves it to the file, and else to what fits best.
operation: null  # as in conf/task/
activation: null
attention_rate: null
layer_norm: null  # true also for one that has no weights
equals_token: null
