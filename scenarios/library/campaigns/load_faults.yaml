name: Load faults over speed and severity
description: >
  Each load fault comes after 10 s of health, and lasts 10 s. A mild fault keeps its name, although
  a mild jam is the same load as an entanglement, and a propeller half off is close to a broken one.
scenario: load_fault
grid:
  fault: [entanglement, jamming, breaking, falling_off]
  cruise: {from: 600 rpm, to: 3000 rpm, points: 5}
  severity: [25 %, 50 %, 75 %, 100 %]
seeds: 2
first_seed: 2000  # The shipped models were fitted on other seeds.
