operation: add
modulus: 113
train_fraction: 0.3  # of all p² pairs; at the thesis's 0.7 there is no plateau to grok from
