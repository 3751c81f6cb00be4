"""Modular addition: the task, the transformer, its training and its checkpoints."""
