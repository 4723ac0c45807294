"""The arrays that each diagnoser needs of a model. Compiled code checks no index, so this must."""

from dataclasses import fields

import numpy as np

from diagnosis.protocol import Arrays

# A shape has a letter for each length that arrays must agree on.
Shapes = dict[str, tuple[int | str, ...]]

_WHOLE = ("classes", "svm_classes", "svm_owners", "svdd_classes", "svdd_starts")
_POSITIVE = (
    *("k_forward", "k_reverse", "inflation", "svm_scale", "thrusters", "vehicle"),
    *("energy_gains", "scale_speeds", "scale_ranges", "svdd_radii", "svdd_width"),
)
_NOT_NEGATIVE = ("first_lag", "second_lag", "speed_noise", "torque_noise", "fluctuation")
_SVM: Shapes = {"labels": ("l",), "svm_classes": ("c",), "svm_offsets": ("p",)}


def check_part(diagnosis: str, method: str, arrays: Arrays) -> None:
    """Raises ValueError, which names the array."""
    lengths: dict[int | str, int] = {}
    shapes = _shapes(diagnosis, method, arrays)
    for name, shape in shapes.items():
        path, values = f"/{diagnosis}/{method}/{name}", arrays.get(name)
        if values is None:
            raise ValueError(f"'{path}' is missing")
        wanted = tuple(
            lengths.setdefault(length, found) if isinstance(length, str) else length
            for length, found in zip(shape, values.shape, strict=False)
        )
        if values.ndim != len(shape) or values.shape != wanted or not values.size:
            raise ValueError(f"'{path}' has the wrong shape")
        if not _holds_sane_values(name, arrays):
            raise ValueError(f"'{path}' holds a value that it cannot have")
    if not _indices_fit(arrays, shapes, lengths):
        raise ValueError(f"the arrays of '/{diagnosis}/{method}' do not fit together")
    if extra := set(arrays) - set(shapes):
        raise ValueError(f"'/{diagnosis}/{method}/{min(extra)}' does not belong there")


def _shapes(diagnosis: str, method: str, arrays: Arrays) -> Shapes:
    match diagnosis, method:
        case "load", "default":
            from diagnosis.load.baseline import Baseline

            return {
                **{field.name: () for field in fields(Baseline)},
                **_SVM,
                "svm_owners": ("v",),
                "svm_vectors": ("v", 4),
                "svm_weights": ("v", "others"),
                "priors": ("priors", 11),
                "vague_prior": (11,),
            }
        case "load", "paper":
            return {**_SVM, "svm_mean": (2,), "svm_scale": (2,), "svm_weights": ("p", 2)}
        case "thrust_loss", "default":
            shadow: Shapes = {"classes": ("n",), "thrusters": (), "vehicle": (11,)}
            shadow["speed_range"] = (2,)
            classifier: Shapes = {"whitening": (3, 3), **_svdd(3)}
            classifier |= dict.fromkeys(("energy_gains", "energy_powers", "healthy_energies"), (2,))
            # Healthy runs alone give no classifier.
            return shadow | classifier if set(classifier) & set(arrays) else shadow
        case "thrust_loss", "paper":
            scales: Shapes = {"scale_minima": ("s", 2), "scale_ranges": ("s", 2)}
            return {"scale_speeds": ("s",), **scales, **_svdd(2)}
    raise ValueError(f"'/{diagnosis}/{method}' is no diagnosis and method of this version")


def _svdd(features: int) -> Shapes:
    return {
        **dict.fromkeys(("svdd_classes", "svdd_starts", "svdd_centre_norms", "svdd_radii"), ("c",)),
        "svdd_weights": ("v",),
        "svdd_vectors": ("v", features),
        "svdd_width": (1,),
    }


def _holds_sane_values(name: str, arrays: Arrays) -> bool:
    values = arrays[name]
    if name == "labels":
        return values.dtype.kind == "S" and all(label.decode() for label in values)
    types = ["i8"] if name in _WHOLE else ["i8", "f8"] if name == "thrusters" else ["f8"]
    if values.dtype not in types or not (abs(values) < 1e100).all():
        return False
    if name in ("classes", "svdd_classes"):  # in %
        return bool(np.isin(values, range(101)).all())
    if name in _POSITIVE:
        return bool((values > 0).all())
    return name not in (*_WHOLE, *_NOT_NEGATIVE) or bool((values >= 0).all())


def _indices_fit(arrays: Arrays, shapes: Shapes, lengths: dict[int | str, int]) -> bool:
    if "svdd_starts" in shapes:
        return bool((np.diff(arrays["svdd_starts"], append=lengths["v"]) > 0).all())
    if "labels" not in shapes:
        return True
    from diagnosis.load.classes import LABELS

    count, codes = lengths["c"], arrays["svm_classes"]
    if "priors" in shapes:
        codes = np.append(codes, arrays["priors"][:, 0])
        if lengths["others"] != count - 1 or arrays["svm_owners"].max() >= count:
            return False
    return (
        lengths["p"] == count * (count - 1) // 2
        and tuple(label.decode() for label in arrays["labels"][: len(LABELS)]) == LABELS
        and bool(np.isin(codes, range(lengths["l"])).all())
    )
