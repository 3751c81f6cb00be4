"""Read a user's table, type its columns, split its rows and encode them for a network."""
