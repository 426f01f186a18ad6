import sys

import numpy as np
import pandas as pd
import pytest

from gaitloop.cli.main import main
from gaitloop.errors import InputError
from gaitloop.recordings.read import read_cohort, read_recording
from tests.unit.recordings.walks import assert_same, one_sensor, scaled, unitless, walk

WALK = walk()
IMUS = WALK.filter(regex="shank|foot")
BELT = pd.DataFrame({"time_s": np.arange(41) / 10, "belt_speed_kph": np.arange(41) * 0.09})


@pytest.fixture
def gaitloop_import(tmp_path, monkeypatch, capsys):
    """Runs the command in a folder of its own; gives what it printed, or raises its refusal."""
    monkeypatch.chdir(tmp_path)

    def run(arguments):
        monkeypatch.setattr(sys, "argv", ["gaitloop", "import", *arguments.split()])
        with pytest.raises(SystemExit) as end:
            main()
        if end.value.code:
            raise InputError(end.value.code)
        return capsys.readouterr().out

    return run


def save(frame, path):
    path.parent.mkdir(parents=True, exist_ok=True)
    frame.to_csv(path, index=False)


def save_xsens(path, segment, rows=slice(None)):
    frame = one_sensor(WALK, segment)
    frame.insert(0, "SampleTimeFine", "")
    frame.insert(0, "PacketCounter", (65530 + np.arange(600)) % 65536)
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("// Device information:\n" + frame[rows].to_csv(sep="\t", index=False))


def test_import_prints_what_it_concluded_for_each_channel(tmp_path, gaitloop_import):
    frame = scaled(unitless(WALK), "shank_acc", 1 / 9.81).assign(thigh_acc_x=np.nan, volts=1)
    save(frame.drop(columns=["thigh_acc_y", "thigh_acc_z"]), tmp_path / "log.csv")
    (tmp_path / "lab.toml").write_text('units.thigh_gyr = "rad/s"')
    printed = " ".join(gaitloop_import("log.csv --mapping lab.toml --out a.parquet").split())
    assert "shank_acc_x_mps2 shank_acc_x g, the only unit that fits" in printed
    assert "thigh_gyr_x_radps thigh_gyr_x rad/s, as the mapping says" in printed
    assert "not used: volts" in printed
    assert "constant): thigh_acc_x" in printed
    assert list(pd.read_parquet("a.parquet"))[:2] == ["time_s", "thigh_gyr_x_radps"]


def test_sensors_join_on_their_counter_though_one_starts_past_its_wrap(tmp_path, gaitloop_import):
    save_xsens(tmp_path / "a.txt", "shank")
    save_xsens(tmp_path / "b.txt", "foot", slice(10, None))
    with pytest.raises(InputError, match=r"shank=a\.txt"):
        gaitloop_import("a.txt b.txt --rate 100 --out a.parquet")
    gaitloop_import("shank=a.txt foot=b.txt --rate 100 --out a.parquet")
    expected = IMUS.copy()
    expected.iloc[:10, 6:] = np.nan
    assert_same(read_recording("a.parquet"), expected)


def test_real_xsens_exports_give_the_published_trial(public_data, gaitloop_import):
    shank, foot = sorted((public_data / "formats/xsens").glob("*.txt"))
    gaitloop_import(f"shank={shank} foot={foot} --rate 100 --out a.parquet")
    published = pd.read_parquet(public_data / "stroke/pp12/paced-1.parquet")
    pd.testing.assert_frame_equal(
        pd.read_parquet("a.parquet"), published.drop(columns="speed_ref_mps")
    )


def test_public_recordings_come_back_as_they_are(public_data):
    cohort = read_cohort(public_data / "stroke")
    assert len(cohort) == 9
    for path in (path for trials in cohort.values() for path in trials.values()):
        read = pd.DataFrame(read_recording(path).columns())
        pd.testing.assert_frame_equal(
            read, pd.read_parquet(path), check_dtype=False, check_exact=True
        )


def test_files_on_unix_time_join_without_an_offset(tmp_path, gaitloop_import):
    save(IMUS.assign(time=WALK.time_s + 1.7e9), tmp_path / "imus.csv")
    save(BELT.assign(time_s=BELT.time_s + 1.7e9 + 1), tmp_path / "belt.csv")
    gaitloop_import("belt.csv imus.csv --out a.parquet")
    speed = read_recording("a.parquet").speed_ref_mps
    np.testing.assert_allclose(speed[100:501], np.arange(401) / 400, atol=1e-6)
    assert np.isnan(speed[:100]).all() and np.isnan(speed[501:]).all()


@pytest.mark.parametrize("offset", ["1.5", "belt=1.5", "t.csv=1.5"])
def test_a_belt_on_its_own_clock_needs_an_offset(tmp_path, gaitloop_import, offset):
    save(IMUS.assign(time=WALK.time_s), tmp_path / "imus.csv")
    BELT[:31].to_csv(tmp_path / "t.csv", index=False, header=False)
    (tmp_path / "mapping.toml").write_text('units.speed = "km/h"\ncolumns.enc = "knee_angle"')
    with pytest.raises(InputError, match=r"shares no clock.*--offset"):
        gaitloop_import("belt=t.csv imus.csv --out a.parquet")
    gaitloop_import(f"belt=t.csv imus.csv --offset {offset} --out a.parquet")
    assert read_recording("a.parquet").speed_ref_mps[350] == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("imus.csv copy.csv", "one walk at a time"),
        ("imus.csv belt.csv --offset 60", "do not overlap"),
        ("imus.csv belt.csv --offset soon", "takes seconds"),
        ("imus.csv belt.csv --offset foot=1", "none of the given files"),
        ("imus.csv --offset 1", "only one was given"),
        ("belt.csv", "no working sensor"),
        ("elbow=imus.csv", "thigh, shank, foot or belt"),
        ("imus.csv --rate 0", "samples a second"),
        ("gone.csv", "does not exist"),
    ],
)
def test_a_refusal_writes_nothing(tmp_path, gaitloop_import, arguments, cause):
    for name in ("imus.csv", "copy.csv"):
        save(IMUS.assign(time=WALK.time_s), tmp_path / name)
    save(BELT, tmp_path / "belt.csv")
    with pytest.raises(InputError, match=cause):
        gaitloop_import(f"{arguments} --out a.parquet")
    assert not (tmp_path / "a.parquet").exists()


def test_an_impossible_reference_stops_import_but_not_commands_that_need_none(
    tmp_path, gaitloop_import, caplog
):
    save(WALK.assign(speed_ref_mps=4.5), tmp_path / "log.csv")
    with pytest.raises(InputError, match=r"4.5 m/s is no walk.*units.speed"):
        gaitloop_import("log.csv --out a.parquet")
    assert read_recording("log.csv").speed_ref_mps is None
    assert "units.speed" in caplog.text


def test_neither_an_input_nor_a_labs_other_file_is_overwritten(tmp_path, gaitloop_import):
    WALK.to_parquet("lab.parquet")
    before = (tmp_path / "lab.parquet").read_bytes()
    (tmp_path / "link.parquet").symlink_to("lab.parquet")
    save(WALK, tmp_path / "log.csv")
    with pytest.raises(InputError, match="also an input"):
        gaitloop_import("link.parquet --out lab.parquet")
    with pytest.raises(InputError, match="not written by gaitloop"):
        gaitloop_import("log.csv --out lab.parquet")
    assert (tmp_path / "lab.parquet").read_bytes() == before


@pytest.fixture
def logs(tmp_path):
    logs = tmp_path / "logs"
    save(WALK, logs / "p1/level.CSV")
    save_xsens(logs / "p2/level/MT_786.txt", "shank")
    save_xsens(logs / "p2/level/MT_78E.txt", "foot")
    save_xsens(logs / "p2/level/MT_791.txt", "thigh")
    for stray in ("LICENSE", "p1/LICENSE.txt", "p1/._level.csv", "p2/level/notes.txt"):
        (logs / stray).write_text("Version 2.0, January 2004\nAnyone may use these files.\n")
    save(
        pd.DataFrame({"start_s": [1, 2], "end_s": [2, 3], "speed_mps": 1}), logs / "p1/strides.csv"
    )
    (logs / "plots").mkdir()
    (logs / "mapping.toml").write_text("""rate = 100
[files]
"*786.txt".sensor = "shank"
"*78E.txt".sensor = "foot"
"*791.txt".skip = true
""")
    return logs


def test_a_cohort_holds_files_and_folders_of_walks_and_no_strays(logs):
    cohort = read_cohort(logs)
    assert cohort == {"p1": {"level": logs / "p1/level.CSV"}, "p2": {"level": logs / "p2/level"}}
    assert_same(read_recording(cohort["p2"]["level"]), IMUS)


def test_a_log_and_its_imported_copy_are_one_trial(logs, gaitloop_import):
    gaitloop_import("logs/p1/level.CSV --out logs/p1/level.parquet")
    assert read_cohort(logs)["p1"] == {"level": logs / "p1/level.parquet"}


def test_the_parts_of_one_walk_are_not_taken_for_trials(logs):
    for segment in ("shank", "foot"):
        save_xsens(logs / f"p3/walk1_{segment}.txt", segment)
    with pytest.raises(InputError, match="a folder of their own"):
        read_cohort(logs)


def test_a_folder_is_imported_whole_and_a_log_with_strange_names_is_not_passed_over(
    logs, tmp_path, gaitloop_import
):
    printed = gaitloop_import("logs --out data")
    assert "passed over: logs/p1/strides.csv" in printed
    assert "passed over: logs/p2/level/MT_791.txt" in printed
    assert "passed over: logs/p2/level/notes.txt" in gaitloop_import(
        "logs/p2/level --out a.parquet"
    )
    assert_same(read_recording("data/p2/level.parquet"), IMUS)
    save(IMUS.set_axis([f"ch{n}" for n in range(12)], axis=1), logs / "p1/first.csv")
    with pytest.raises(InputError, match=r'1 of 3 trials were refused.*columns\."ch0"'):
        gaitloop_import("logs --out more")
    assert len(list(tmp_path.glob("more/*/level.parquet"))) == 2
    with pytest.raises(InputError, match="outside your logs"):
        gaitloop_import("logs --out logs/data")
