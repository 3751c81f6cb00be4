"""Each function takes arrays or results and returns a matplotlib figure."""
