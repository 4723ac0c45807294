"""TFE anchored on an onset, scaled across speeds, and the SVDD that classifies it with the size."""

import numpy as np

from diagnosis.protocol import Arrays
from diagnosis.streaming import Floats, Integers
from diagnosis.thrust_loss.grid import signals
from diagnosis.thrust_loss.spwvd import spwvd
from diagnosis.thrust_loss.svdd import fit_svdd, svdd_distances
from diagnosis.thrust_loss.tfe import Span

HALF = 150  # samples on each side of the onset
TIMES, BINS = Span(HALF - 10, HALF + 89), Span(0, 16)


def anchored_energies(window: Floats) -> Floats:
    """Of speed and of the voltage's rate. `window` has a row per sample, centred on the onset."""
    return np.array([spwvd(s)[TIMES.indices, BINS.indices].sum() for s in signals(window)])


def scaled_features(model: Arrays, energies: Floats, speeds: Floats, sizes: Floats) -> Floats:
    """Each energy as the loss in % that usually gives it, and the size that the residual found."""
    amplitudes = np.sqrt(np.maximum(energies - model["healthy_energies"], 0))
    gains = model["energy_gains"] * np.maximum(speeds, 1e-3)[:, None] ** model["energy_powers"]
    return np.column_stack([amplitudes / gains, sizes])


def fit_classifier(energies: Floats, speeds: Floats, sizes: Floats, percents: Integers) -> Arrays:
    classes = np.unique(percents)
    model = {"healthy_energies": np.median(energies[percents == 0], axis=0)}
    largest = percents == classes[-1]
    logs = np.log(np.maximum(energies[largest] - model["healthy_energies"], 1e-30)) / 2
    log_speeds = np.log(speeds[largest])
    # With the largest loss at just one speed, take the energy's root to grow with the speed.
    powers = np.polyfit(log_speeds, logs, 1)[0] if np.ptp(log_speeds) > 0.1 else np.ones(2)
    gains = np.exp(np.median(logs - powers * log_speeds[:, None], axis=0)) / classes[-1]
    model |= {"energy_powers": powers, "energy_gains": gains}

    features = scaled_features(model, energies, speeds, sizes)
    means = np.array([features[percents == percent].mean(axis=0) for percent in classes])
    within = features - means[np.searchsorted(classes, percents)]
    # The size is unbiased, so its class means are known better than a few examples give them.
    means[:, 2] = classes
    covariance = within.T @ within / len(within) + 0.25 * np.eye(3)
    model["whitening"] = np.linalg.inv(np.linalg.cholesky(covariance)).T
    # Every class gets the pooled scatter, since a few examples of its own would distort it.
    scatter = within[np.linspace(0, len(within) - 1, min(len(within), 60)).astype(int)]
    points = np.concatenate([mean + np.vstack([scatter, -scatter]) for mean in means])
    width = float(np.linalg.norm((means[-1] - means[0]) @ model["whitening"]))
    labels = np.repeat(classes, 2 * len(scatter))
    return {**model, **fit_svdd(points @ model["whitening"], labels, width, nu=0.5)}


def class_distances(model: Arrays, energies: Floats, speed: float, size: float) -> Floats:
    features = scaled_features(model, energies[None], np.array([speed]), np.array([size]))
    return svdd_distances(model, features @ model["whitening"]).ravel()


def classify(model: Arrays, energies: Floats, speed: float, size: float) -> float:
    return float(model["svdd_classes"][class_distances(model, energies, speed, size).argmin()])
