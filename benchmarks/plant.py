"""The plant's speed beside gym-electric-motor's, on the same motor, load and control period.

Times are CPU time after compilation. Only the plant's include its current and speed loops.
"""

import cmath
import math
import time
from importlib.util import find_spec

from instruments.drivers.base import RPM
from instruments.simulated import model
from instruments.simulated.plant import Plant
from instruments.simulated.spec import Mechanics, Simulation

MOTOR = Mechanics(10, 0.2, 15 * 2.3e-5, 3.3e-5, 6e-4, k=1e-5, b=1e-3)
SIMULATION = Simulation(command_timeout=0)
SPEED = 2000 * RPM
ROUNDS = 5
TARGET = 2000


def time_plant(duration: float, interval: float) -> tuple[float, Plant]:
    """CPU seconds per simulated second, returning to Python once per `interval`."""
    plant = Plant(MOTOR, SIMULATION)
    plant.command(model.SPEED_MODE, SPEED)
    start = time.process_time()
    for call in range(1, round(duration / interval) + 1):
        plant.advance(call * interval)
    return (time.process_time() - start) / duration, plant


def make_peer():
    import gym_electric_motor as gem

    limits = {"omega": 1000.0, "i": 100.0, "u": SIMULATION.battery_voltage}
    motor = {
        "p": MOTOR.pole_pairs,
        "r_s": SIMULATION.resistance,
        "l_d": SIMULATION.inductance,
        "l_q": SIMULATION.inductance,
        "psi_p": MOTOR.torque_constant / (1.5 * MOTOR.pole_pairs),
        "j_rotor": MOTOR.inertia / 2,
    }
    load = {
        "a": MOTOR.static_friction,
        "b": MOTOR.viscous_friction + MOTOR.b,
        "c": MOTOR.k,
        "j_load": MOTOR.inertia / 2,
    }
    peer = gem.make(
        "Cont-SC-PMSM-v0",
        motor={"motor_parameter": motor, "limit_values": limits, "nominal_values": limits},
        load={"load_parameter": load},
        supply={"u_nominal": SIMULATION.battery_voltage},
        tau=SIMULATION.step,
        visualization=(),
        constraints=(),
    )
    return peer.unwrapped


def time_peer(duration: float, voltage: complex, whole_step: bool) -> tuple[float, float]:
    """Apply a rotor-frame voltage. Returns CPU seconds per simulated second, and the last speed."""
    peer = make_peer()
    system = peer.physical_system
    speed, angle = (system.state_names.index(name) for name in ("omega", "epsilon"))
    (state, _), _ = peer.reset(seed=0)
    spent = 0.0
    for _ in range(round(duration / SIMULATION.step)):
        stator = voltage * cmath.exp(1j * state[angle] * system.limits[angle])
        phases = [(stator * cmath.exp(-1j * n * math.tau / 3)).real for n in range(3)]
        action = [2 * phase / SIMULATION.battery_voltage for phase in phases]
        start = time.process_time()
        state = peer.step(action)[0][0] if whole_step else system.simulate(action)
        spent += time.process_time() - start
    return spent / duration, state[speed] * system.limits[speed]


def main() -> None:
    _, plant = time_plant(5, 5)
    if not find_spec("gym_electric_motor"):
        print(f"plant: {1 / time_plant(500, 1)[0]:.0f} x real time; its peer is not installed")
        return
    voltage = complex(plant.x[model.U_D], plant.x[model.U_Q])
    cases = {
        "plant": lambda: time_plant(500, 1)[0],
        "plant, called every 5 ms": lambda: time_plant(500, 0.005)[0],
        "gym-electric-motor, step": lambda: time_peer(0.5, voltage, True)[0],
        "gym-electric-motor, physical system alone": lambda: time_peer(0.5, voltage, False)[0],
    }
    rounds = [[case() for case in cases.values()] for _ in range(ROUNDS)]
    costs = [min(column) for column in zip(*rounds, strict=True)]
    for name, cost in zip(cases, costs, strict=True):
        print(f"{name:42} {1 / cost:9.2f} x real time")
    print(f"Ratio to its step: {costs[2] / costs[0]:.0f} (target {TARGET})")
    print(f"Ratio to its physical system alone: {costs[3] / costs[0]:.0f}")
    ours, theirs = plant.state().speed / RPM, time_peer(2, voltage, False)[1] / RPM
    print(f"Speed under the same voltage: {ours:.1f} rpm here, {theirs:.1f} rpm there")


if __name__ == "__main__":
    main()
