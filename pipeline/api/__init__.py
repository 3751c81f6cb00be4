"""The functions that `import glassnet` offers."""
