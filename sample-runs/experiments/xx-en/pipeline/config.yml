experiment:
  name: pipeline
  src: xx
  trg: en
  best-model: chrf
datasets:
  train: [toy_corpus]
  devtest: [toy_dev]
  test: [toy_numbers, toy_long-numbers]
marian-args:
  training-backward:
    dim-emb: 32
    transformer-dim-ffn: 64
    enc-depth: 2
    dec-depth: 1
    after: 1200u
  training-teacher:
    dim-emb: 48
    transformer-dim-ffn: 96
    enc-depth: 2
    dec-depth: 2
    after: 1300u
  training-student:
    dim-emb: 32
    transformer-dim-ffn: 64
    enc-depth: 2
    dec-depth: 1
    after: 1200u
