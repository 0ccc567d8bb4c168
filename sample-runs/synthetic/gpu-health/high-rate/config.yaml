model: synthetic-350m
learning_rate: 0.0012
workers: 4
