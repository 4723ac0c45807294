name: Thrust loss over speed and severity
description: Each loss comes after a minute of health, and is expected to be named within 45 s.
scenario: thrust_loss
grid:
  cruise: [0.3 m/s, 0.4 m/s, 0.5 m/s]
  loss: [10 %, 20 %, 30 %, 40 %]
seeds: 6
first_seed: 3000  # The shipped models were fitted on other seeds.
