lr: 0.05
width: 4
