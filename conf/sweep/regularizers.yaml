# Each regularizer alone, on a network large enough to overfit body fat.
study: body_fat
common: [network=plain, standardize_target=true, learning_rate=0.01, epochs=500, repeats=10, compare=false,
         max_rows=10, seed=range(3)]
grids:
  - ["l1=0,0.001,0.01,0.1"]
  - ["l2=0,0.01,0.1,1"]
  - [optimizer=adamw, "weight_decay=0,1,10,30"]
  - ["dropout=0,0.2,0.5,0.8"]
  - ["noise=0,0.1,0.3,1"]
  - ["early_stopping=false,true"]
