key_share: 0.01  # in a one-layer transformer, a key frequency holds more than this share of W_L's energy
key_similarity: 0.005  # otherwise, a key representation's character has a larger cosine with the logits
embedding_share: 0.001  # of the embedding's energy, for a place in the hand-coded embedding and attention
random_draws: 10  # the control with other representations is the mean over this many draws
control_seed: 0  # of every random control

probes: true  # linear probes for a, b and the answer
scrubbing: true  # causal scrubbing of the circuit
autoencoder: false  # a sparse autoencoder on the neurons, which takes longer than all the rest
autoencoder_features: 1024
autoencoder_l1: 0.1  # the penalty on its features, with the neurons scaled to a total variance of one
autoencoder_steps: 1000
