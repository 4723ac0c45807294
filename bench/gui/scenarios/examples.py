"""The entries of the "Insert step" menu, in groups."""

EXAMPLES = (
    {
        "Speed": "speed: {to: 1500 rpm, over: 2 s}",
        "Hold": "hold: 5 s",
        "Sine": "sine: {mean: 1500 rpm, amplitude: 300 rpm, period: 4 s, for: 20 s}",
        "Speeds from a CSV file": "profile: speeds.csv",
        "Surge speed": "surge: 0.3 m/s",
        "Supply voltage": "supply: {to: 24 V, over: 1 s}",
    },
    {
        "Load fault": "fault: entanglement",
        "Load fault with a severity": "fault: {to: entanglement, severity: 50 %}",
        "Load law of your own": "fault: {k: 5e-6 N*m*s^2, B: 2e-3 N*m*s, name: weed, over: 5 s}",
        "Clear the load fault": "fault: none",
        "Thrust loss": "thrust_loss: 30 %",
    },
    {
        "Expect a load verdict": "expect: {load: entanglement, within: 1 s}\n- hold: 2 s",
        "Expect a thrust loss": "expect: {thrust_loss: 30 %, within: 45 s}\n- hold: 60 s",
        "Expect a range": "expect: {speed: [1400 rpm, 1600 rpm], within: 1 s}\n- hold: 2 s",
        "Wait until": "wait_until: {speed: {above: 1400 rpm}, within: 5 s}",
    },
    {
        "Measure an operating point": "measure: {settle: 2 s, over: 3 s, name: cruise}",
        "Scope capture": "capture: 20 ms",
        "Mark": "mark: Rope added",
        "Prompt": "prompt: Fit the next propeller",
    },
    {
        "Repeat": "repeat:\n    times: 3\n    steps:\n      - hold: 1 s",
        "For each": (
            "for_each:\n    name: point\n    in: [1000 rpm, 2000 rpm]\n    steps:\n"
            "      - speed: {to: $point, over: 1 s}\n      - hold: 3 s"
        ),
    },
)
