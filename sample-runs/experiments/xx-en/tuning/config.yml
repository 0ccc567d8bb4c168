experiment:
  name: tuning
  src: xx
  trg: en
  best-model: chrf
datasets:
  train: [toy_corpus]
  devtest: [toy_dev]
  test: [toy_numbers, toy_long-numbers]
marian-args:
  training-student:
    dim-emb: 32
    transformer-dim-ffn: 64
    enc-depth: 2
    dec-depth: 1
    after: 1200u
