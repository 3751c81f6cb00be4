"""From conf/, params.yaml and the command line to typed, validated settings."""
