# Each published way to grok sooner against plain AdamW, all tuned over the same rates and decays.
# Each grid's best setting then runs on the seeds of `confirm`, and is compared with the first grid's.
study: modular
training_only: true
common: [preset=classroom, epochs=1000, evaluate_every=10, stop_when_grokked=true,
         "learning_rate=0.003,0.01,0.03,0.1", "weight_decay=0,0.3,1,3", seed=range(3), "confirm=range(100,108)"]
grids:
  - [optimizer=adamw]
  - [batch_size=256]
  - [init_scale=0.5]
  - [optimizer=grokfast]
  - [loss=stablemax]
  - [optimizer=perpendicular]
  - [optimizer=muon]
