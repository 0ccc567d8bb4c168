lr: 0.05
model:
  width: 4
