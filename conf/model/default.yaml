d_model: 128
heads: 4
d_head: 32
d_mlp: 512
layers: 1  # more can be trained from Python, but not yet analysed
activation: relu  # relu, gelu, gelu_new, silu or solu; one layer of relu trains several times faster
