"""Quantities as people write them, to and from SI."""

import math
import re
import unicodedata
from functools import cache, lru_cache
from typing import Any

RPM = math.pi / 30
LARGEST = 1e30  # of a quantity in SI units, so that its powers do not overflow

# How each SI unit is shown, and the SI value of one shown unit. "" is a fraction.
_SHOWN = {
    "rad/s": ("rpm", RPM),
    "rad/s^2": ("rpm/s", RPM),
    "rad/s/V": ("rpm/V", RPM),
    "": ("%", 0.01),
}

# Pint takes Hz and rad/s for the same unit, which would be wrong by 2 pi for these.
_ANGLE_MATTERS = {"rad/s", "rad/s^2", "rad/s/V", "Hz"}

_SPELLINGS = [
    (r"(?i)\b(?:rpm|r\.p\.m\.?|(?:r|rev|revs|u|tr|1)/min|min\^?-1)(?!\w)|^/min$", "rpm"),
    (r"(?i)\b(?:r|rev|revs)/s\b", "rps"),
    (r"(?<=[A-Za-z0-9])(?:\s*[·⋅.×]\s*|-|\s+)(?=[A-Za-zμ])", "*"),  # noqa: RUF001
    (r"\b([mck]?N)m(s?)", lambda m: m[1] + "*m" + ("*s" if m[2] else "")),
    (r"\b(k?g)(c?m)(?=\^?2)", r"\1*\2"),
    (r"(?<=[A-Za-z])(\d)\b", r"^\1"),
    (r"\*\*", "^"),
    (r"(?i)^(?:°\*?C|deg\*?C|C)$", "degC"),
]
_TYPOGRAPHY = str.maketrans("\u2212\u2010\u2012\u2013\u2019", "----'", "\u200b\u200e\u200f\ufeff")
# Pint evaluates what it is given, so it only ever sees names with one-digit powers.
_FACTOR = r"\(?(?:[^\W\d]+|%|°F)(?:\^-?\d)?\)?"
_PLAIN_UNIT = re.compile(rf"(?:1\s*/\s*)?{_FACTOR}(?:\s*[*/]\s*{_FACTOR}){{0,5}}")
_QUANTITY = re.compile(
    r"([+-]?(?:\d{1,3}(?:[ _']\d{3}(?!\d))+|\d+)?(?:[.,]\d*)*(?:[eE][+-]?\d+)?)\s*(.*)", re.ASCII
)
# A point or a comma marks thousands beyond doubt only if it recurs, or if the other one follows.
_GROUPED = re.compile(
    r"[+-]?[1-9]\d{0,2}(?![.,]\d{3}(?:[eE]|$))(?P<mark>[ _'.,])\d{3}(?:(?P=mark)\d{3})*"
    r"(?:(?!(?P=mark))[.,]\d+)?"
)


def shown_unit(unit: str) -> tuple[str, float]:
    """The customary unit for an SI one, and the SI value of one of it."""
    return _SHOWN.get(unit, (unit, 1.0))


def show(value: float, unit: str) -> str:
    name, size = shown_unit(unit)
    shown = value / size
    return f"{shown:.0f} {name}" if 1e3 <= abs(shown) < 1e7 else f"{shown:.4g} {name}"


@lru_cache(maxsize=4096)
def parse(text: str, unit: str) -> float:
    """The value of a text such as "2000 rpm" in an SI unit. ValueError says what to write."""
    example = shown_unit(unit)[0]
    match = _QUANTITY.fullmatch(_plain(text)) if len(text) < 200 else None
    if not match or not re.search(r"\d", match[1]):
        raise ValueError(f"'{text}' is not a number with a unit. Write it like '10 {example}'")
    value = number(match[1])
    if unit.startswith("rad/s") and "rad" not in match[2]:
        refuse_thousands_point(match[1])  # Nobody gives a speed to a thousandth of an rpm.
    if not match[2]:
        if value == 0:
            return 0.0
        raise ValueError(f"'{text}' has no unit. Write it like '{match[1]} {example}'")
    try:
        scale, offset = conversion(match[2], unit)
    except ValueError as error:
        raise ValueError(f"{error}. Write it like '{match[1]} {example}'") from None
    if value and not 1 / LARGEST < abs(value * scale) < LARGEST:
        raise ValueError(f"'{text}' is too {'large' if abs(value * scale) > 1 else 'small'}")
    return value * scale + offset


def number(text: str) -> float:
    """A finite number, with a decimal point or an unambiguous decimal comma."""
    digits = _plain(text)
    if grouped := _GROUPED.fullmatch(digits):
        digits = digits.replace(grouped["mark"], "")
    if re.fullmatch(r"[+-]?[1-9]\d{0,2},\d{3}", _plain(text)):
        raise ValueError(
            f"the comma in '{text}' could mark thousands or decimals. "
            f"Write {digits.replace(',', '')} or {digits.replace(',', '.')}"
        )
    try:
        value = float(digits.replace(",", ".").replace("_", " "))
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise ValueError(f"'{text}' is not a number. Write it like 1234.5")
    return value


def refuse_thousands_point(text: str) -> None:
    """For a number that never has three decimals, where "2.000" may well mean two thousand."""
    if re.fullmatch(r"[+-]?(?:[1-9]\.\d{3}|[1-9]\d\.\d\d0)", digits := _plain(text)):
        raise ValueError(
            f"the point in '{text}' could mark thousands or decimals. "
            f"Write {digits.replace('.', '')}, or another number of decimals"
        )


@lru_cache(maxsize=256)
def conversion(written: str, unit: str) -> tuple[float, float]:
    """Scale and offset from a unit as written to an SI one."""
    spelt = _plain(written)
    for pattern, replacement in _SPELLINGS:
        spelt = re.sub(pattern, replacement, spelt)  # type: ignore[call-overload]
    # The usual spellings do without Pint, which takes 0.4 s to load.
    for name, size in ((unit, 1.0), shown_unit(unit)):
        if spelt.lower() == name.lower():
            return size, 0.0
    if unit in ("s", "V", "A", "W", "N", "Hz") and spelt in (f"m{unit}", f"k{unit}"):
        return 1e-3 if spelt[0] == "m" else 1e3, 0.0
    if not _PLAIN_UNIT.fullmatch(spelt):
        raise ValueError(f"'{written}' is not a unit")
    return _pint_conversion(written, spelt, unit)


def _pint_conversion(written: str, spelt: str, unit: str) -> tuple[float, float]:
    registry = _registry()
    wanted = registry.parse_units(unit)
    try:
        given = registry.parse_units(spelt)
        if unit in _ANGLE_MATTERS or not unit:
            fits = registry.get_root_units(given)[1] == registry.get_root_units(wanted)[1]
        else:
            fits = given.dimensionality == wanted.dimensionality
        ends = [registry.Quantity(x, given).to(wanted) for x in (0.0, 1.0) if fits]
    except Exception:  # Pint raises whatever its tokeniser or its arithmetic does.
        raise ValueError(f"'{written}' is not a unit") from None
    if not fits:
        raise ValueError(f"'{written}' is the wrong kind of unit here")
    zero, one = (float(end.magnitude) for end in ends)
    return one - zero, zero


@cache
def _registry() -> Any:
    import pint

    return pint.UnitRegistry()


def _plain(text: str) -> str:
    """Without the typography that word processors add: minus signs, fixed spaces, raised digits."""
    text = re.sub(r"(?<=[0-9])(?=[²³¹⁰-⁹])", "^", text)  # 10² is not 102.
    return unicodedata.normalize("NFKC", text).translate(_TYPOGRAPHY).strip()
