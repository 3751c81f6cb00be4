"""What is written about a table study."""
