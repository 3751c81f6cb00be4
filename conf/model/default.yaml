architecture: transformer  # or mlp, which is Chughtai's: two embeddings, one layer of neurons
d_model: null  # null is 128 for a transformer, and 256 for each embedding of the mlp
d_mlp: null  # null is 512 neurons for a transformer, and 128 for the mlp
activation: relu  # relu, gelu, gelu_new, silu or solu; with any but relu, training is several times slower

# For transformers. Any other value of the last four is several times slower too.
heads: 4
d_head: 32
layers: 1
layer_norm: false  # before attention, each MLP and the unembedding
attention_rate: 1.0  # the pattern is rate · softmax + (1 − rate), so at 0 the values are summed
equals_token: true  # false reads `a b`, and answers above b
