"""Units as people write them, and the factor from each to SI."""

import math
import re
import unicodedata
from functools import lru_cache

from gaitloop.channels import GRAVITY_MPS2

DEGREE = math.pi / 180
TURNING = {"rad/s": 1, "deg/s": DEGREE, "mdeg/s": DEGREE / 1000, "rpm": math.tau / 60}
FACTORS: dict[str, dict[str, float]] = {
    "time": {"s": 1, "ms": 1e-3, "us": 1e-6, "ns": 1e-9, "0.1 ms": 1e-4, "min": 60},
    "speed": {"m/s": 1, "km/h": 1 / 3.6, "mph": 0.44704, "cm/s": 0.01, "mm/s": 0.001},
    "acc": {"m/s^2": 1, "g": GRAVITY_MPS2, "mg": GRAVITY_MPS2 / 1000, "mm/s^2": 0.001},
    "gyr": TURNING,
    "velocity": TURNING,
    "angle": {"rad": 1, "deg": DEGREE},
    "force": {"N": 1, "kN": 1000, "lbf": 4.448222, "kgf": GRAVITY_MPS2},
    "moment": {"N m": 1, "N mm": 0.001},
}
"""By quantity; the first unit of each is the SI one."""

SPELLINGS = (
    (r"(?<=[a-z])(\*\*|\^)?-1$", ""),
    (r"\N{DEGREE SIGN}|degrees?", "deg"),
    (r"radians?", "rad"),
    (r"\N{GREEK SMALL LETTER MU}|micro", "u"),
    (r"milli", "m"),
    (r"nano", "n"),
    (r"met(er|re)s?", "m"),
    (r"newtons?", "n"),
    (r"sec(ond)?s?", "s"),
    (r"per|[\W_]", ""),
)
ALIASES = {
    "mps2": "m/s^2",
    "mss": "m/s^2",
    "gs": "g",
    "radps": "rad/s",
    "dps": "deg/s",
    "degps": "deg/s",
    "mdps": "mdeg/s",
    "mps": "m/s",
    "kph": "km/h",
    "kmph": "km/h",
    "lb": "lbf",
    "lbs": "lbf",
}


@lru_cache(maxsize=1024)
def squash(text: str) -> str:
    text = text.strip("[]() ").replace("\N{MASCULINE ORDINAL INDICATOR}", "deg")
    text = unicodedata.normalize("NFKC", text).lower()
    for pattern, spelling in SPELLINGS:
        text = re.sub(pattern, spelling, text)
    return text


def find_unit(quantity: str, text: str) -> str | None:
    """The name in `FACTORS` of a unit of this quantity, however it is spelled."""
    key = squash(text)
    names = {squash(name): name for name in FACTORS[quantity]}
    if quantity == "angle":
        names |= {"degs": "deg", "rads": "rad"} if "/" not in text else {}
    return names.get(squash(ALIASES.get(key, key)))


def is_unit(text: str) -> bool:
    return any(find_unit(quantity, text) for quantity in FACTORS)


def si_unit(quantity: str) -> str:
    return next(iter(FACTORS[quantity]))
