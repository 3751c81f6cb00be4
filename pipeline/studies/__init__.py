"""The steps that compute each kind of study, from files to files. What is said of them is in `reporting`."""
