"""What is written about a transformer."""
