"""What a walking leg can measure: settles unstated units, and catches wrongly stated ones.

Each test asks whether values could be in SI. A unit is inferred only where exactly one passes.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass

import numpy as np

from gaitloop.channels import GRAVITY_MPS2
from gaitloop.errors import InputError
from gaitloop.recordings.clock import typical_step
from gaitloop.recordings.formats.table import Numbers
from gaitloop.recordings.mapping import MAPPING_FILE
from gaitloop.recordings.streams import Signal, Stream
from gaitloop.recordings.units import FACTORS, si_unit

MOST_TESTED = 200_000
WALKING_SHAKE_MPS2 = 2.0
MAX_TURNING_RADPS = 35.0
"""2000 deg/s, the range of common gyroscopes; a brisk foot reaches 13 rad/s."""
TURNING_PER_ROOT_SHAKE = (0.09, 5.0)
"""Acceleration grows with the square of the turning rate. Walkers give 0.5 to 2.5, and the ends
of this range are less than a radian-to-degree factor apart."""
MAX_ANGLE_RAD = {"knee": 2.6, "intact_knee": 2.6, "ankle": 1.2}
WALKING_LOAD_N = (400, 4000)
WALKING_MOMENT_NM = (3, 400)
CANDIDATES = {
    "acc": ("m/s^2", "g"),
    "gyr": ("rad/s", "deg/s"),
    "velocity": ("rad/s", "deg/s"),
    "angle": ("rad", "deg"),
    "force": ("N",),
    "moment": ("N m",),
}
"""The units that may be inferred. Others have a double: kN and body weights, mg and raw counts."""

Fits = Callable[[Numbers], bool]
"""Takes one column an axis."""


@dataclass(frozen=True)
class Test:
    possible: Fits
    """A stated unit is refused unless this holds."""
    telling: Fits
    """An unstated unit is inferred only if this holds too."""
    expected: str


def peak(values: Numbers) -> float:
    """The largest value but for a few glitches."""
    values = values[np.isfinite(values)]
    if not values.size:
        return 0.0
    rank = len(values) - 1 - min(len(values) // 100, 100)
    return float(np.partition(values, rank)[rank])


def size(axes: Numbers) -> float:
    return peak(np.linalg.norm(axes, axis=1))


def always(_: Numbers) -> bool:
    return True


def tested(signals: Sequence[Signal]) -> Numbers:
    every = math.ceil(len(signals[0].values) / MOST_TESTED)
    # Each axis lies together in memory: numpy is slow along rows of three.
    axes = np.array([signal.values[::every] for signal in signals], np.float64)
    return axes.compress(np.isfinite(axes).all(axis=0), axis=1).T


def settle(stream: Stream, signals: Sequence[Signal], test: Test) -> None:
    """Converts one sensor's signals to SI, or refuses."""
    quantity, axes = signals[0].meaning.quantity, tested(signals)
    factors, stated = FACTORS[quantity], [signal.meaning.unit for signal in signals]

    def scaled(units: Sequence[str]) -> Numbers:
        return axes * [factors[unit] for unit in units]

    def filled(unit: str) -> list[str]:
        return [own or unit for own in stated]

    def tells(units: Sequence[str]) -> bool:
        values = scaled(units)
        return test.possible(values) and test.telling(values)

    usual = signals[0].meaning.usual_unit
    if all(stated):
        units, reason = stated, ""
        if len(axes) and not test.possible(scaled(stated)):
            others = [unit for unit in CANDIDATES[quantity] if tells([unit] * len(stated))]
            if others or not stream.source.is_ours:
                raise refusal(stream, signals, axes, test, others)
    elif usual and len(axes) and test.possible(scaled(filled(usual))):
        units, reason = filled(usual), "as is usual for this device"
    else:
        fitting = [unit for unit in CANDIDATES[quantity] if len(axes) and tells(filled(unit))]
        if len(fitting) != 1:
            raise refusal(stream, signals, axes, test, [])
        units, reason = filled(fitting[0]), "the only unit that fits the values"
    for signal, unit, own in zip(signals, units, stated, strict=True):
        signal.values *= factors[unit]
        signal.conclusions.insert(0, f"{unit}, {stream.why_stated(signal) if own else reason}")


def refusal(
    stream: Stream, signals: Sequence[Signal], axes: Numbers, test: Test, others: list[str]
) -> InputError:
    worst = signals[int(np.abs(axes).max(axis=0, initial=0).argmax())]
    meaning, reach = worst.meaning, size(axes)
    choices = others or [
        unit for unit in list(FACTORS[meaning.quantity])[:2] if unit != meaning.unit
    ]
    line = f"units.{meaning.sensor} = " + " or ".join(f'"{unit}"' for unit in choices)
    cause = (
        f"values up to {reach:.3g} cannot be the stated {meaning.unit}"
        if meaning.unit
        else f"no unit is stated, and values up to {reach:.3g} do not settle it"
    )
    fix = f'write {line} in {MAPPING_FILE}, or leave it out with ignore = ["{meaning.sensor}"]'
    if stream.source.is_ours:
        fix = f"import the lab's own file again, with {line} in {MAPPING_FILE}"
    return InputError(f"{stream.where}, column {worst.column}: {cause} ({test.expected}); {fix}")


def has_gravity(acc: Numbers) -> bool:
    """Both the size of each sample and of a few seconds' mean vector are near 1 g."""
    stretches = np.array_split(acc, max(1, min(len(acc) // 200, 200)))
    mean = np.median([np.linalg.norm(stretch.mean(axis=0)) for stretch in stretches])
    typical = np.median(np.linalg.norm(acc, axis=1))
    return bool(0.6 <= mean / GRAVITY_MPS2 <= 1.8 and 0.75 <= typical / GRAVITY_MPS2 <= 2.5)


def acc_test(axes: int) -> Test:
    if axes < 3:
        return Test(
            lambda acc: size(acc) < 300, lambda _: False, "it takes three axes to find gravity"
        )
    return Test(has_gravity, always, "an accelerometer must show gravity, about 1 g")


def gyr_test(stream: Stream, signals: Sequence[Signal], shake_mps2: float | None) -> Test:
    """`shake_mps2` is how far the same segment's acceleration strays from its usual value."""
    if shake_mps2 is None or len(signals) < 3 or (stream.source.is_ours and shake_mps2 < 1):
        return Test(is_not_too_fast, always, "a leg turns at up to 15 rad/s, or 860 deg/s")
    least, most = (bound * math.sqrt(shake_mps2) for bound in TURNING_PER_ROOT_SHAKE)
    expected = f"its accelerometer implies up to {min(most, MAX_TURNING_RADPS):.2g} rad/s"
    if shake_mps2 < WALKING_SHAKE_MPS2:
        # At rest, small values are noise in either unit.
        is_large = not is_not_too_fast(tested(signals))
        return Test(lambda gyr: size(gyr) <= max(2 * most, 1), lambda _: is_large, expected)
    return Test(
        lambda gyr: is_not_too_fast(gyr) and least / 1.5 <= size(gyr) <= 2 * most,
        lambda gyr: least <= size(gyr) <= most,
        expected,
    )


def is_not_too_fast(turning: Numbers) -> bool:
    return size(turning) <= MAX_TURNING_RADPS


def angle_test(stream: Stream, signal: Signal, is_walking: bool, in_degrees: bool) -> Test:
    """Small values are radians, or degrees of a joint that barely moves: only walking tells."""
    meaning = signal.meaning
    most = MAX_ANGLE_RAD[meaning.part]
    is_doubted = is_walking and meaning.unit == "deg" and not stream.source.mapping.unit_of(meaning)
    least = math.radians(most) if is_doubted else 0
    # Beside a joint in degrees, small values are as likely a stiff joint in degrees.
    may_infer = is_beyond_radians([signal]) or (is_walking and not in_degrees)
    return Test(
        lambda angle: least <= size(angle) <= most,
        lambda angle: may_infer and size(angle) > math.radians(math.tau),
        f"in walking this joint bends by several degrees, and under {most} rad",
    )


def is_beyond_radians(signals: Sequence[Signal]) -> bool:
    return size(tested(signals)) > math.tau


def velocity_test(stream: Stream, signal: Signal) -> Test:
    """A joint's velocity must match the change of its angle."""
    fast = Test(is_not_too_fast, always, "a joint turns at up to 15 rad/s")
    joint = signal.meaning.part
    angle = next((s.values for s in stream.signals if s.meaning.stem == f"{joint}_angle"), None)
    time_s = stream.clock.time_s
    reach = max(1, round(0.02 / typical_step(time_s)))
    if angle is None or len(angle) <= 10 * reach:
        return fast
    at = np.arange(reach, len(angle) - reach, math.ceil(len(angle) / MOST_TESTED))
    change = (angle[at + reach] - angle[at - reach]) / (time_s[at + reach] - time_s[at - reach])
    velocity = signal.values[at]
    usable = (np.abs(change) < MAX_TURNING_RADPS) & (np.abs(velocity) <= peak(np.abs(velocity)))
    change, velocity = change[usable], velocity[usable]
    if len(change) < 10 or not change.std() * velocity.std():
        return fast
    agreement = np.corrcoef(change, velocity)[0, 1]
    if agreement < -0.7 and not stream.source.is_ours:
        raise InputError(
            f"{stream.where}, column {signal.column}: it has the opposite sign to the change in "
            f'the angle; write flip = ["{joint}_velocity"] in {MAPPING_FILE}'
        )
    if agreement < 0.5:
        return fast
    expected = peak(np.abs(change))
    return Test(
        lambda v: 0.2 < size(v) / expected < 5,
        always,
        f"the angle changes at up to {expected:.2g} rad/s",
    )


def load_test(quantity: str) -> Test:
    least, most = WALKING_LOAD_N if quantity == "force" else WALKING_MOMENT_NM
    return Test(
        lambda load: size(load) <= 5 * most,
        lambda load: least <= size(load) <= most,
        f"walking peaks at {least} to {most} {si_unit(quantity)}",
    )


def convert_to_si(streams: Sequence[Stream]) -> None:
    """Accelerometers go first: gravity gives their unit, and they witness the rest."""

    def each(*quantities: str) -> list[tuple[Stream, list[Signal]]]:
        return [(stream, signals) for stream in streams for signals in stream.sensors(*quantities)]

    shakes: dict[str, float] = {}
    for stream, signals in each("acc"):
        settle(stream, signals, acc_test(len(signals)))
        if len(signals) == 3 and len(acc := tested(signals)):
            shakes[signals[0].meaning.part] = size(acc - np.median(acc, axis=0))
    for stream, signals in each("gyr"):
        settle(stream, signals, gyr_test(stream, signals, shakes.get(signals[0].meaning.part)))
    for stream, signals in each("force", "moment"):
        settle(stream, signals, load_test(signals[0].meaning.quantity))

    is_walking = max(shakes.values(), default=0) >= WALKING_SHAKE_MPS2 or any(
        peak(force := tested(signals)) + peak(-force) > WALKING_LOAD_N[0]
        for _, signals in each("force")
    )
    in_degrees = any(is_beyond_radians(signals) for _, signals in each("angle"))
    for stream, signals in each("angle"):
        settle(stream, signals, angle_test(stream, signals[0], is_walking, in_degrees))
    for stream, signals in each("velocity"):
        settle(stream, signals, velocity_test(stream, signals[0]))
