# How much data each of Power's modular operations needs, with a small modulus and one layer.
study: modular
training_only: true
claims: power
common: [preset=classroom, modulus=47, epochs=2000, learning_rate=0.01, "betas=[0.9,0.9]", evaluate_every=25,
         stop_when_grokked=true, seed=range(3)]
grids:
  - - train_fraction=0.2,0.35,0.4,0.45,0.5,0.65,0.8
    - operation=add,subtract,multiply,divide,a**2+b**2,a**2-b**2
    - weight_decay=1
  - - train_fraction=0.5,0.65,0.8
    - operation=divide_or_subtract,a**2+a*b+b**2,a**2+a*b+b**2+a,a**3+a*b,a**3+a*b**2+b
    - weight_decay=1
  - ["train_fraction=0.5,0.65,0.8,0.9", "operation=add,multiply", weight_decay=0]
