# Time to grok, over training fraction and weight decay, at the classroom's size.
study: modular
common: [preset=classroom, epochs=6000, seed=range(3)]
grids:
  - ["train_fraction=0.3,0.4,0.5,0.6", "weight_decay=0.3,1,3"]
