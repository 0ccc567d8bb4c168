model:
  width: 4
optimizer:
  lr: 0.0003
seed: 1
