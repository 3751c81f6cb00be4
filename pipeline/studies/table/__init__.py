"""Learn a table and explain the model."""
