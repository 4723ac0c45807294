name: Load fault
description: Any load fault at any severity. It expects nothing, since a campaign scores it.
parameters: {fault: entanglement, cruise: 1800 rpm, severity: 100 %}
steps:
  - speed: {to: $cruise, over: 2 s}
  - hold: 8 s
  - fault: {to: $fault, severity: $severity}
  - hold: 10 s
