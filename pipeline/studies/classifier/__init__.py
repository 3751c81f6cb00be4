"""Train a small classifier on 2-D points, beside logistic regression."""
