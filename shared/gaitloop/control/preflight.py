"""Checks, before arming, that the sensors tell a story that a leg could have told."""

import math
from collections.abc import Iterator, Sequence
from statistics import fmean, median

from gaitloop.channels import (
    GRAVITY_MPS2,
    LOAD,
    RATE_HZ,
    SEGMENTS,
    Sample,
    acc_channels,
    can_control,
    gyr_channels,
)
from gaitloop.control.controller import body_weight_n
from gaitloop.profile import Wearer

PREFLIGHT_TICKS = RATE_HZ
"""How many samples to keep for `why_not_arm`; half as many will do."""
SOME_WEIGHT = 0.1
MOST_HYPEREXTENSION_RAD = math.radians(1.5)
MOST_LOADED_FLEXION_RAD = math.radians(60)
FASTEST_SEGMENT_RADPS = 25.0
TURNING_RADPS = 0.25


def why_not_arm(samples: Sequence[Sample], wearer: Wearer, channels: Sequence[str]) -> str | None:
    """The first thing wrong with the latest samples of a leg that claims `channels`."""
    return next(problems(samples, wearer, channels), None)


def problems(samples: Sequence[Sample], wearer: Wearer, channels: Sequence[str]) -> Iterator[str]:
    if len(samples) < PREFLIGHT_TICKS // 2:
        yield "the sensors have only just started: try again in a second"
        return
    whole = [s for s in samples if all(math.isfinite(s.get(name, math.nan)) for name in channels)]
    if len(whole) < 0.9 * len(samples):
        silent = [
            name
            for name in channels
            if not all(math.isfinite(s.get(name, math.nan)) for s in samples)
        ]
        more = f" and {len(silent) - 3} more" if len(silent) > 3 else ""
        yield f"no steady values from {', '.join(silent[:3])}{more}: check the cable and its power"
        return
    column = {name: [sample[name] for sample in whole] for name in channels}
    if can_control(column):
        yield from _load_and_knee(column, body_weight_n(wearer))
    for segment in SEGMENTS:
        if all(name in column for name in acc_channels(segment) + gyr_channels(segment)):
            yield from _imu(column, segment)


def _load_and_knee(column: dict[str, list[float]], weight_n: float) -> Iterator[str]:
    load, knee = column[LOAD], column["knee_angle_rad"]
    if fmean(load) < -SOME_WEIGHT * weight_n:
        yield f"{LOAD} reads {fmean(load):.0f} N, but weight must be positive: flip the load's sign"
        return
    loaded = [angle for angle, n in zip(knee, load, strict=True) if n > SOME_WEIGHT * weight_n]
    if not loaded:
        yield "no weight is on the leg, so its signs cannot be checked: stand on it"
        return
    if fmean(knee) < -MOST_HYPEREXTENSION_RAD:
        yield (
            f"knee_angle_rad reads {math.degrees(fmean(knee)):.1f} degrees, but flexion must be "
            "positive: flip the knee's sign"
        )
    elif median(loaded) > MOST_LOADED_FLEXION_RAD:
        yield (
            f"knee_angle_rad reads {math.degrees(median(loaded)):.0f} degrees under load: stand "
            "up, or if the knee is straight, flip the knee's sign and home it again"
        )


def _imu(column: dict[str, list[float]], segment: str) -> Iterator[str]:
    acc = list(zip(*(column[name] for name in acc_channels(segment)), strict=True))
    gyr = list(zip(*(column[name] for name in gyr_channels(segment)), strict=True))
    force_mps2 = median(math.hypot(*vector) for vector in acc)
    if not 0.6 * GRAVITY_MPS2 < force_mps2 < 3 * GRAVITY_MPS2:
        yield (
            f"the {segment} accelerometer reads {force_mps2:.1f} where gravity is 9.8: "
            "it must give m/s^2, with gravity left in"
        )
        return
    # A segment that turns also tilts and swings its accelerometer, by over 1 m/s^2 a rad/s.
    centre = [fmean(axis) for axis in zip(*acc, strict=True)]
    shake_mps2 = fmean(math.dist(vector, centre) for vector in acc)
    turn_radps = fmean(math.hypot(*vector) for vector in gyr)
    if turn_radps > max(TURNING_RADPS, shake_mps2) or turn_radps > FASTEST_SEGMENT_RADPS:
        yield (
            f"the {segment} gyro reads {turn_radps:.1f} rad/s, more than the {segment} moves: "
            "it must give rad/s, not deg/s"
        )
