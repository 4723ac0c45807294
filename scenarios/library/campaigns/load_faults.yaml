name: Load faults over speed and severity
description: Each load fault comes after 10 s of health, and lasts 10 s.
scenario: load_fault
grid:
  fault: [entanglement, jamming, breaking, falling_off]
  cruise: {from: 600 rpm, to: 3000 rpm, points: 5}
  severity: [25 %, 50 %, 75 %, 100 %]
seeds: 2
first_seed: 2000  # The shipped models were fitted on other seeds.
