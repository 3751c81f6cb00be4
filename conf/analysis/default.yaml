key_share: 0.01  # a key frequency holds more than this share of W_L's energy
embedding_share: 0.001  # the same, for the frequencies of the hand-coded embedding and attention
random_draws: 10  # the random-frequency control is the mean over this many draws
control_seed: 0  # of every random control
