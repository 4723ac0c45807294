"""A lab's own diagnoser: it compares the motor's torque with a healthy propeller's.

thrusterbench run entanglement --diagnoser examples.torque_ratio:TorqueRatio
"""

import numpy as np

from bench import Output

LABELS = ("falling_off", "breaking", "normal", "entanglement", "jamming")
BORDERS = (0.3, 0.8, 1.3, 3.2)  # of the ratio, between those labels


class TorqueRatio:
    inputs = ("speed", "iq")
    outputs = {"verdict": Output(labels=LABELS), "ratio": Output()}

    def __init__(self, thruster):
        self.thruster = thruster

    def update(self, block):
        """Is given each second's samples, in SI units. Gives one row for them, or none."""
        motor, time, speed = self.thruster, block["time"], np.abs(block["speed"])
        if len(time) < 10 or speed.min() < 0.2 * motor.rated_speed:
            return None
        torque = motor.torque_constant * np.abs(block["iq"]).mean()
        torque -= motor.inertia * (speed[-1] - speed[0]) / (time[-1] - time[0])
        torque -= motor.viscous_friction * speed.mean() + motor.static_friction
        ratio = torque / np.mean(motor.propeller.k * speed**2 + motor.propeller.B * speed)
        return {"time": time[-1], "verdict": LABELS[np.digitize(ratio, BORDERS)], "ratio": ratio}
