"""Train small neural networks, then show with evidence how they work."""
