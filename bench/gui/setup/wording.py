"""What the form says about sections and keys. A key that is not here is asked for all the same."""

from bench.gui.look import words
from bench.setup.bench_draft import Key

SECTIONS = {
    "general": "Fields marked * are required. Write each quantity with its unit. "
    "An empty field takes the default that it shows.",
    "thruster": "Leave empty what you do not know: step 3 measures the motor's constants.",
    "drive": "The motor controller. It is the only instrument that a bench needs.",
    "load": "The dynamometer that imitates the propeller. A real propeller in a tank needs none.",
    "supply": "A programmable supply that the bench switches on and off.",
    "scope": "An oscilloscope, for captures of the phase currents.",
    "sensors": "Anything that gives a number in a line of text. One named thrust pushes the "
    "vehicle.",
    "limits": "A run trips beyond these. Each can be changed, and none switched off.",
    "vehicle": "The modelled vehicle that the thruster pushes. Thrust-loss diagnosis needs one.",
}
_TITLES = {
    "iq": "Current (iq)",
    "kv": "or Kv",
    "k": "k",
    "B": "B",
    "fet_temperature": "FET temperature",
    "can_id": "CAN ID",
    "device_id": "Device ID",
    "simulation": "Simulated",
    "simulated": "Served emulators",
    "tare": "Tare at each run",
}
_MEANINGS = {
    "name": "What recordings and plots call it.",
    "model": "The file that calibration makes. Without one, no verdict is given.",
    "simulation": "Emulate the instruments. No hardware is touched.",
    "simulated": "The addresses are those of emulators on 127.0.0.1.",
    "driver": "The instrument's make, or a lab's own driver as module:Class.",
    "address": "A serial port such as COM3 or /dev/ttyACM0, or a VISA resource such as "
    "ASRL3::INSTR or TCPIP::HOST::5025::SOCKET.",
    "sign": "-1 reverses the instrument.",
    "rate": "How often it is read.",
    "timeout": "How long to wait for a reply.",
    "command_timeout": "The drive releases the motor if no command comes for this long.",
    "max_voltage": "The drive's rating. It must be 6 % above the supply's voltage.",
    "continuous_power": "What the brake can take for good.",
    "pole_pairs": "Half the number of magnets.",
    "kv": "Instead of the torque constant.",
    "inertia": "Of the whole shaft, with the brake.",
    "rated_torque": "What the drive can give.",
    "k": "The healthy load is T = k w|w| + B w.",
    "B": "The healthy load is T = k w|w| + B w.",
    "tare": "Subtracts the mean of 0.5 s at rest, at the start of each run.",
    "unit": "The value, in this unit, is scale times the sensor's number plus offset.",
    "field": "Which number, from 1, of a line that has several.",
    "range": "The largest magnitude to show.",
    "acceleration": "Shapes the speed command, and does not trip.",
    "deceleration": "Shapes the speed command, and does not trip.",
}


def title(key: Key) -> str:
    if isinstance(key[-1], int):
        return f"{title(key[:-1])} {key[-1] + 1}"
    if key[-2:-1] == ("channels",):
        return f"Channel {key[-1]}"
    if key[-2:-1] == ("sensors",):
        return key[-1]
    return _TITLES.get(key[-1]) or words(key[-1]).capitalize()


def meaning(key: Key) -> str:
    return _MEANINGS.get(str(key[-1]), "")
