"""What a column's name says. A name with any word that is not known here says nothing."""

import re
from dataclasses import dataclass, replace
from functools import lru_cache

from gaitloop.channels import CHANNELS, INTACT_KNEE, SEGMENTS
from gaitloop.recordings.units import FACTORS, find_unit, si_unit

CHANNEL_OF = {name.rpartition("_")[0]: name for name in (*CHANNELS, INTACT_KNEE)}
"""By its name without the unit."""

WORDS = {
    "left": "left",
    "right": "right",
    "thigh": "thigh femur upperleg",
    "shank": "shank shin tibia lowerleg",
    "foot": "foot",
    "knee": "knee",
    "ankle": "ankle",
    "intact": "intact sound contralateral",
    "loadcell": "loadcell",
    "acc": "acc acce accel acceleration accelerometer linearacceleration",
    "gyr": "gyr gyro gyroscope",
    "angle": "angle theta position pos flexion",
    "velocity": "velocity vel thetadot",
    "turning": "omega angularvelocity angularrate angvel",
    "force": "force",
    "moment": "moment torque",
    "speed": "speed",
    "belt": "belt treadmill ref reference",
    "time": "time timestamp stamp header elapsed monotonic unix epoch utc datetime",
    "sampletimefine": "sampletimefine",
    "counter": "packetcounter packet counter samplecounter",
    "index": "index sample frame tick",
    "x": "x",
    "y": "y",
    "z": "z",
    "": "imu sensor data field joint output wrench vector sagittal walking gait number",
}
SENSE = {word: sense for sense, words in WORDS.items() for word in words.split()}
WHOLE_WORDS = {"l": ["left"], "r": ["right"], "t": ["time"], "seq": ["index"]} | {
    letter + axis: [sense, axis]
    for letter, sense in {"a": "acc", "g": "gyr", "f": "f", "m": "m"}.items()
    for axis in "xyz"
}
WORD = re.compile("|".join(sorted(SENSE, key=len, reverse=True)))
PHRASES = re.compile(r"(theta|angular|ang|linear|load|upper|lower|sample|sampletime) (?=\w)")
NOT_MEASURED = re.compile(r"cmd|command|desir|set_?point|target|goal|motor|estim|predict")
INDEX_NAMES = ("unnamed: 0", "__index_level_0__")
CLOCKS = ("sampletimefine", "time", "counter", "index")


@dataclass(frozen=True)
class Meaning:
    quantity: str
    """A key of `FACTORS`, or one of `CLOCKS`."""
    part: str = ""
    """The segment or joint; "belt" for a speed that says that it is the reference."""
    axis: str = ""
    side: str = ""
    unit: str = ""
    """As written, so possibly no unit that we know."""
    usual_unit: str = ""

    @property
    def sensor(self) -> str:
        return self.quantity if self.part in ("", "belt") else f"{self.part}_{self.quantity}"

    @property
    def stem(self) -> str:
        return f"{self.sensor}_{self.axis}" if self.axis else self.sensor

    @property
    def needs_segment(self) -> bool:
        return self.quantity in ("acc", "gyr") and not self.part


@lru_cache(maxsize=4096)
def parse_name(name: str) -> Meaning | None:
    name = name.strip()
    if name.lower() in INDEX_NAMES:
        return Meaning("index")
    if len(name) > 200:
        return None
    if bracketed := re.fullmatch(r"(.+?)[(\[]([^()\[\]]+)[)\]]", name):
        meaning = parse_words(bracketed[1])
        return parse_words(name) or (meaning and replace(meaning, unit=bracketed[2].strip()))
    if meaning := parse_words(name):
        return meaning
    for cut in re.finditer(r"[\W_]+|(?<=[a-z])(?=[A-Z])", name):
        meaning, unit = parse_words(name[: cut.start()]), name[cut.start() :].strip("_ ,:")
        if meaning and meaning.quantity in FACTORS and find_unit(meaning.quantity, unit):
            return replace(meaning, unit=unit)
    return None


def parse_words(name: str) -> Meaning | None:
    # A ROS topic may hold any words, and the Open Source Leg's logger adds each device's class.
    topic, _, field = name.rpartition("/") if name.startswith("/") else ("", "", name)
    field, devices = re.subn(r"\[\w+\](?=\.)", "", field)
    parts = [senses(word) for word in split_words(field)]
    if None in parts or NOT_MEASURED.search(topic.lower()):
        return None
    parts += [senses(word) for word in split_words(topic)]
    meaning = combine({sense for part in parts for sense in part or () if sense})
    if meaning and devices and meaning.quantity in ("angle", "velocity", "force", "moment"):
        return replace(meaning, usual_unit=si_unit(meaning.quantity))
    return meaning


def split_words(text: str) -> list[str]:
    text = re.sub(r"\b([LR])(?=[A-Z][a-z])", r"\1 ", text)
    spaced = " ".join(re.findall(r"[^\W_]+", text.lower()))
    return PHRASES.sub(lambda m: m[1] if is_phrase(m) else m[0], spaced).split()


def is_phrase(match: re.Match[str]) -> bool:
    """The word and those after it make a longer word that we know, like "theta dot"."""
    joined = WORD.match(match.string[match.start() :].replace(" ", ""))
    return joined is not None and len(joined[0]) > len(match[1])


def senses(word: str) -> list[str] | None:
    """Words may run together, as in SHANKACCELX."""
    if word in WHOLE_WORDS:
        return WHOLE_WORDS[word]
    pieces = WORD.findall(word)
    return [SENSE[piece] for piece in pieces] if "".join(pieces) == word else None


def combine(found: set[str]) -> Meaning | None:
    def take(*choices: str) -> str:
        """The one choice that the name makes; with two, one is left over and spoils the name."""
        choice = next((choice for choice in choices if choice in found), "")
        found.discard(choice)
        return choice

    side, axis = take("left", "right"), take("x", "y", "z")
    if not axis and (clock := take(*CLOCKS)):
        found -= {"counter", "index"}
        meaning = None if side else Meaning(clock)
    elif axis and (quantity := take("acc", "gyr", "turning")):
        meaning = Meaning("acc" if quantity == "acc" else "gyr", take(*SEGMENTS), axis, side)
    elif axis:
        # A bare mx is as likely a magnetometer's, and a bare fz a force plate's.
        letter = take("f", "m") if take("loadcell") else ""
        quantity = take("force", "moment") or {"f": "force", "m": "moment"}.get(letter, "")
        meaning = Meaning(quantity, "", axis, side) if quantity else None
    elif joint := take("knee", "ankle"):
        angle = take("angle")
        quantity = "velocity" if take("velocity", "turning") else angle
        meaning = Meaning(quantity, f"intact_{joint}" if take("intact") else joint, "", side)
        if meaning.stem not in CHANNEL_OF:
            return None
    else:
        belt = take("belt")
        is_speed = take("speed") or (belt and take("velocity"))
        meaning = Meaning("speed", belt, "", side) if is_speed else None
    return None if found else meaning


def parse_placement(text: str) -> tuple[str, str] | None:
    """The part and side that a label or a file's name ends with, as in walk1_left_foot_imu."""
    words = [senses(word) for word in split_words(re.sub(r"\d+", " ", text))]
    found: list[str] = []
    for word in reversed(words):
        if word is None:
            break
        found += filter(None, word)
    parts = {"belt" if s == "speed" else s for s in found if s in (*SEGMENTS, "belt", "speed")}
    sides = {sense for word in words for sense in word or () if sense in ("left", "right")}
    if len(parts) != 1 or len(sides) > 1:
        return None
    return parts.pop(), "".join(sides)
