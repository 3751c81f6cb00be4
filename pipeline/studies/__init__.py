"""The steps of each kind of study, from files to files. Stages, commands and sweeps all run these."""
