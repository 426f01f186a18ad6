import subprocess
import sys

import numpy as np
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.channels import CHANNELS
from gaitloop.errors import InputError
from gaitloop.recordings.read import read_recording
from gaitloop.recordings.recording import Recording
from gaitloop.recordings.write import write_parquet
from tests.unit.recordings.walks import assert_same, scaled, walk

WALK = walk()
UNIX_NS = 1_700_000_000 * 10**9


def recording_of(frame, channels=CHANNELS):
    values = frame[list(channels)].to_numpy(np.float32)
    return Recording("walk", frame.time_s.to_numpy(), channels, values, frame.speed_ref_mps.values)


@settings(max_examples=30)
@given(
    kept=st.sets(st.sampled_from(CHANNELS), min_size=1),
    start_s=st.floats(0, 2e9),
    ticks=st.integers(2, 600),
    holes=st.lists(st.tuples(st.integers(0, 599), st.integers(1, 29))),
)
def test_our_parquet_comes_back_bit_for_bit(tmp_path_factory, kept, start_s, ticks, holes):
    frame = WALK.assign(time_s=WALK.time_s + start_s)
    for row, column in holes:
        frame.iloc[row, column] = np.nan
    written = recording_of(frame[:ticks], tuple(name for name in CHANNELS if name in kept))
    path = tmp_path_factory.mktemp("parquet") / "walk.parquet"
    write_parquet(written, path)
    read = read_recording(path).columns()
    assert list(read) == list(written.columns())
    for name, values in written.columns().items():
        np.testing.assert_array_equal(read[name], values, strict=True)


def test_reading_our_parquet_loads_no_slow_library(tmp_path):
    write_parquet(recording_of(WALK), tmp_path / "walk.parquet")
    script = """
import sys
import gaitloop.recordings.recording
assert "pyarrow" not in sys.modules
from gaitloop.recordings.read import read_recording
read_recording(sys.argv[1])
assert not {"pandas", "scipy", "pydantic", "torch"} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", script, tmp_path / "walk.parquet"], check=True)


def test_a_mapping_beside_our_parquet_does_not_convert_it_twice(tmp_path):
    write_parquet(recording_of(WALK), tmp_path / "walk.parquet")
    (tmp_path / "mapping.toml").write_text('rate = 200\nflip = ["force_x"]\nunits.gyr = "deg/s"')
    assert_same(read_recording(tmp_path / "walk.parquet"), WALK)


def test_degrees_are_refused_even_in_our_own_parquet(tmp_path):
    write_parquet(recording_of(scaled(WALK, "foot_gyr", 57.3)), tmp_path / "walk.parquet")
    with pytest.raises(InputError, match=r"foot_gyr_y_radps.*cannot be the stated rad/s"):
        read_recording(tmp_path / "walk.parquet")


def test_a_newer_parquet_is_refused(tmp_path):
    path = tmp_path / "walk.parquet"
    write_parquet(recording_of(WALK), path)
    pq.write_table(pq.read_table(path).replace_schema_metadata({"gaitloop.recording": "2"}), path)
    with pytest.raises(InputError, match="newer gaitloop"):
        read_recording(path)


@pytest.mark.parametrize("name", ["a.parquet", "a.bag", "a.db3", "a.mcap", "a.csv", "a.xlsx"])
@pytest.mark.parametrize("content", [b"", bytes(range(256)) * 9], ids=["empty", "noise"])
def test_a_damaged_file_gets_one_line(tmp_path, name, content):
    (tmp_path / name).write_bytes(content)
    with pytest.raises(InputError, match=name) as refusal:
        read_recording(tmp_path / name)
    assert "\n" not in str(refusal.value)


def write_bag(folder, kind, frame, imu_clock_ns=UNIX_NS):
    """An IMU, the joints, a lab's own message without a header, and a topic of no use."""
    rosbag1, rosbag2, typesys = (
        pytest.importorskip(f"rosbags.{name}") for name in ("rosbag1", "rosbag2", "typesys")
    )
    is_ros1 = kind == "ros1"
    store = typesys.get_typestore(typesys.Stores.ROS1_NOETIC if is_ros1 else typesys.Stores.LATEST)
    store.register(typesys.get_types_from_msg("float32 forceZ\nstring state", "lab/msg/Load"))
    types = {name.rpartition("/")[2]: kind for name, kind in store.types.items()}
    if is_ros1:
        path = folder / "walk.bag"
        writer, serialize = rosbag1.Writer(path), store.serialize_ros1
    else:
        path, plugin = folder / "walk", rosbag2.StoragePlugin[kind.upper()]
        writer = rosbag2.Writer(path, version=9, storage_plugin=plugin)
        serialize = store.serialize_cdr

    def header(ns):
        stamp = store.types["builtin_interfaces/msg/Time"](*divmod(ns, 10**9))
        return types["Header"](*[0] * is_ros1, stamp, "")

    with writer:
        connections = {}
        for tick, row in frame.iterrows():
            ns, none = tick * 10**7, np.zeros(9)
            gyr, acc = (types["Vector3"](*row.filter(like=f"foot_{q}")) for q in ("gyr", "acc"))
            level = types["Quaternion"](0, 0, 0, 1)
            joints = [row.filter(like=q).to_numpy()[::-1].copy() for q in ("angle", "velocity")]
            messages = {
                "/foot/imu": types["Imu"](
                    header(imu_clock_ns + ns), level, none, gyr, none, acc, none
                ),
                "/joint_states": types["JointState"](
                    header(UNIX_NS + ns), ["ankle", "knee"], *joints, np.zeros(0)
                ),
                "/SensorData": types["Load"](row.force_z_n, "walk"),
                "/battery": types["Float64"](24.0),
            }
            for topic, message in messages.items():
                name = message.__msgtype__
                if topic not in connections:
                    connections[topic] = writer.add_connection(topic, name, typestore=store)
                writer.write(connections[topic], UNIX_NS + ns, serialize(message, name))
    return path


@pytest.mark.parametrize(
    ("kind", "inner", "imu_clock_ns"),
    [
        ("ros1", "", UNIX_NS),
        ("ros1", "", 5 * 10**9),
        ("sqlite3", "", UNIX_NS),
        ("mcap", "", UNIX_NS),
        ("mcap", "*.mcap", UNIX_NS),
        ("sqlite3", "*.db3", UNIX_NS),
    ],
)
def test_the_topics_of_a_bag_join_into_the_same_walk(tmp_path, kind, inner, imu_clock_ns):
    path = write_bag(tmp_path, kind, WALK[:130], imu_clock_ns)
    recording = read_recording(next(path.glob(inner)) if inner else path)
    assert_same(recording, WALK[:130].filter(regex="foot|force_z|knee|ankle"))
    assert recording.time_s[0] == pytest.approx(UNIX_NS / 1e9, abs=1e-6)
