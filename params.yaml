# The studies that `dvc repro` runs. Any setting in conf/ can be given here, under its study, by its short
# name (epochs) or its full one (training.epochs). null keeps the value from conf/ and the preset.
# Try a value without editing:  dvc exp run -S modular.weight_decay=2

preset: default  # default, fast, classroom, thesis or small: see conf/preset/
device: auto  # auto, cpu or cuda
figure_format: png  # svg or pdf writes each figure in that format too

# Transformers that learn (a + b) mod p, or another operation: one for each seed.
modular:
  seeds: [0, 1, 2]
  operation: null
  modulus: null
  train_fraction: null
  epochs: null
  learning_rate: null
  weight_decay: null

# More models, each with a name and one seed, such as  quotient: {operation: divide, seed: 3}
transformers:
  s5:  # Chughtai's MLP, on a group that does not commute
    operation: S5
    architecture: mlp
    train_fraction: 0.5
    learning_rate: 0.01
    epochs: 4000

# Tables to learn and explain. Yours needs a name, a file and a target.
tables:
  body_fat:
    file: data/raw/body-fat.xlsx
    target: body fat brozek
    network: chapter_regressor  # a file in conf/network/
    repeats: 20
    seed: null
    hidden: null
    epochs: null
    learning_rate: null
    weight_decay: null

# Small classifiers on 2-D points, each beside logistic regression.
classifiers:
  separable:
    shape: separable
    network: logistic_units
  wedge:
    shape: wedge
    network: logistic_units
  curved_wide:
    shape: curved
    network: wide
  curved_deep:
    shape: curved
    network: deep
  scalar_autograd:
    shape: curved
    network: scalar
