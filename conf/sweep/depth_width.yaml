# Depth against width, on the curved set.
study: curved_wide
common: [network=plain, activation=tanh, learning_rate=0.02, epochs=1000, seed=range(5)]
grids:
  - ["width=1,2,3,4,8", "depth=1,2,3"]
