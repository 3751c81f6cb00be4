"""One study over a grid of settings. Trials only write files, and the process that started them logs them."""
