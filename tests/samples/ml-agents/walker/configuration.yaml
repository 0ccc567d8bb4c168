default_settings: null
behaviors:
  Walker:
    trainer_type: ppo
    hyperparameters:
      batch_size: 512
      learning_rate: 0.0002
    max_steps: 300000
checkpoint_settings:
  run_id: walker
  resume: false
