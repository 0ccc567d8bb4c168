model:
  width: 64
optimizer:
  lr: 0.0003
seed: 1
