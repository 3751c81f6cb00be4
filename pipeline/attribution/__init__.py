"""Coalition games, exact and sampled Shapley values, and the gradient methods that approximate them."""
