model: synthetic-350m
learning_rate: 0.0006
workers: 4
