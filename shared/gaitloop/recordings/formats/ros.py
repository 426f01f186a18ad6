"""ROS 1 and ROS 2 bags: one table a topic, one column a numeric field."""

import dataclasses
from array import array
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np

from gaitloop.errors import InputError
from gaitloop.recordings.formats.table import MAX_HOURS, Choose, Column, Table, check_size

LONGEST_ARRAY = 64
SAME_CLOCK_S = 0.5
USUAL_UNITS = {
    "sensor_msgs/msg/Imu": {"linear_acceleration": "m/s^2", "angular_velocity": "rad/s"},
    "sensor_msgs/msg/JointState": {"position": "rad", "velocity": "rad/s"},
    "geometry_msgs/msg/Wrench": {"force": "N", "torque": "N m"},
    "geometry_msgs/msg/WrenchStamped": {"force": "N", "torque": "N m"},
}


def read_bag(path: Path, choose: Choose) -> list[Table]:
    try:
        from rosbags.highlevel import AnyReader
        from rosbags.typesys import Stores, get_typestore
    except ImportError:
        raise InputError(f"{path} is a ROS bag; first run: pip install 'gaitloop[ros]'") from None

    check_size(path)
    topics: dict[str, Topic] = {}
    try:
        with AnyReader([path], default_typestore=get_typestore(Stores.LATEST)) as bag:
            check_size(path, max((topic.msgcount for topic in bag.topics.values()), default=0))
            if bag.duration > MAX_HOURS * 3600e9:
                raise InputError(f"{path} spans over the limit of {MAX_HOURS} hours; split it")
            for connection, received_ns, raw in bag.messages():
                if connection.topic not in topics:
                    topics[connection.topic] = Topic(connection.topic, connection.msgtype, choose)
                topic = topics[connection.topic]
                if topic.is_wanted and connection.msgtype in bag.typestore.types:
                    topic.add(bag.deserialize(raw, connection.msgtype), received_ns)
    except InputError:
        raise
    except Exception as error:  # A damaged bag fails in rosbags, sqlite, lz4 or struct.
        raise InputError(f"{path} is not a whole ROS bag ({error}); reindex it with ROS") from None

    lags = [topic.lag_s() for topic in topics.values() if topic.values]
    # Devices that stamp with clocks of their own are all moved to the recorder's.
    realign = bool(lags) and max(lags) - min(lags) > SAME_CLOCK_S
    return [topic.table(path, realign) for topic in topics.values()]


class Topic:
    def __init__(self, name: str, kind: str, choose: Choose) -> None:
        self.name, self.kind, self.choose = name, kind, choose
        self.is_wanted = True
        self.fields: dict[str, None] = {}
        self.values: dict[str, tuple[array[int], array[float]]] = {}
        """Each chosen field's message numbers and values: a message may lack some joints."""
        self.stamps_s, self.received_s = array("d"), array("d")

    def names(self) -> list[str]:
        return ["time_s", *(f"{self.name}/{field}" for field in self.fields)]

    def add(self, message: Any, received_ns: int) -> None:
        fields = dict(flatten(message))
        if fields.keys() - self.fields.keys():
            self.fields |= dict.fromkeys(fields)
            chosen = self.choose(self.names())
            for position, field in enumerate(self.fields, start=1):
                if position in chosen:
                    self.values.setdefault(field, (array("q"), array("d")))
        self.is_wanted = bool(self.values) or self.kind.endswith("JointState")
        for field, (rows, values) in self.values.items():
            if field in fields:
                rows.append(len(self.stamps_s))
                values.append(fields[field])
        stamp = getattr(getattr(message, "header", None), "stamp", None)
        self.stamps_s.append(stamp.sec + stamp.nanosec / 1e9 if stamp else 0)
        self.received_s.append(received_ns / 1e9)

    def time_s(self) -> np.ndarray:
        """When each sample was taken, if the publisher says; else when it was recorded."""
        stamps = np.array(self.stamps_s)
        return stamps if stamps.size and np.ptp(stamps) else np.array(self.received_s)

    def lag_s(self) -> float:
        return float(np.median(np.array(self.received_s) - self.time_s()))

    def table(self, path: Path, realign: bool) -> Table:
        names = self.names()
        if not self.values:
            return Table(str(path), [self.name], {})
        time_s = self.time_s() + (self.lag_s() if realign else 0)
        columns = {0: Column("time_s", time_s)}
        for position, field in enumerate(self.fields, start=1):
            if field in self.values:
                rows, values = self.values[field]
                column = np.full(len(time_s), np.nan, self.choose(names)[position])
                column[rows] = values
                units = USUAL_UNITS.get(self.kind, {}).items()
                usual = next((unit for word, unit in units if word in field), "")
                columns[position] = Column(names[position], column, usual_unit=usual)
        return Table(f"{path}, topic {self.name}", names, columns)


def flatten(message: Any, prefix: str = "") -> Iterator[tuple[str, float]]:
    joints = getattr(message, "name", None)
    for field in dataclasses.fields(message):
        name, value = prefix + field.name, getattr(message, field.name)
        if field.name == "header" or field.name.endswith("covariance"):
            continue
        if isinstance(value, int | float):
            yield name, value
        elif dataclasses.is_dataclass(value):
            yield from flatten(value, f"{name}.")
        elif isinstance(value, np.ndarray) and len(value) <= LONGEST_ARRAY:
            if isinstance(joints, list):
                yield from zip((f"{j}.{name}" for j in joints), value.tolist(), strict=False)
            else:
                yield from ((f"{name}.{i}", item) for i, item in enumerate(value.tolist()))
