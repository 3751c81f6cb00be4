# Every group, at its default. Each kind of study reads the groups that it needs.
defaults:
  # Tables and 2-D classifiers
  - points: default
  - reading: default
  - splits: default
  - network: default
  - attribution: default
  # Operations and groups
  - task: default
  - model: default
  - training: default
  - given: default
  - analysis: default
  - hybrids: default
  - _self_
  # Last, so that a preset can change any of the above
  - preset: default

seed: 0  # of the data, the split and the first weights
device: auto  # auto, cpu or cuda
figure_format: png  # svg or pdf writes each figure in that format too
log_rows: false  # also send the files that hold a table's rows to MLflow
