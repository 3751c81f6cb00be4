"""Operations on pairs of elements: their tables, the models that learn them, training and checkpoints."""
