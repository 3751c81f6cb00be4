# Time to grok, over training fraction and weight decay, at the classroom's size.
study: modular
common: [preset=classroom, seed=range(3)]
grids:
  - ["train_fraction=0.3,0.35,0.4,0.5", "weight_decay=1,3,5"]
