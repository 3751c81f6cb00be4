d_model: 128
heads: 4
d_head: 32
d_mlp: 512
