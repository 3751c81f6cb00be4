"""Train a transformer on modular addition, reverse-engineer it and hybridize it."""
