test:
  accuracy: 0.8224
  f1: 0.8012
val:
  accuracy: 0.8311
