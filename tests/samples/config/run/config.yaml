model:
  name: synthetic
  layers: [64, 32]
optimizer:
  lr: 3e-4
  nesterov: false
seed: 1
