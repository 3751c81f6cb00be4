# The chapter's body-fat network, to the letter.
defaults: [plain, _self_]

hidden: [2]
learning_rate: 0.1
weight_decay: 1.0e-3
epochs: 2000
