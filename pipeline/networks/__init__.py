"""Multilayer perceptrons: their training and scores, linear baselines, and a scalar-autograd network."""
