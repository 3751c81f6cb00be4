"""Figures, and the self-contained HTML page that tells a study's story."""
