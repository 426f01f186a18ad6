import re

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from gaitloop.errors import InputError
from gaitloop.recordings.formats import table, text
from gaitloop.recordings.read import read_recording
from tests.unit.recordings.walks import assert_same, one_sensor, scaled, unitless, walk

WALK = walk().round(6)
CSV = WALK.to_csv(index=False)


def read_text(folder, content, name="walk.csv", **options):
    (folder / name).write_bytes(content.encode())
    return read_recording(folder / name, **options)


@settings(max_examples=40)
@given(
    dialect=st.sampled_from([",.", ";.", ";,", "\t.", "\t,", "|.", " ."]),
    above=st.sampled_from(["", "\ufeff", "Trial 3\n\n", "// rate: 100\n# mass,70\n", "sep=;\n"]),
    line_end=st.sampled_from(["\n", "\r\n", "\r"]),
    trailing=st.sampled_from(["none", "rows", "all"]),
    blank=st.sampled_from([None, "", "  ", "separators", "# a note"]),
    case=st.sampled_from([str.lower, str.upper, str.title]),
    order=st.permutations(list(WALK)),
    quoting=st.sampled_from([0, 1]),
    has_time=st.booleans(),
)
def test_the_same_walk_comes_back_however_the_table_is_saved(
    tmp_path_factory, dialect, above, line_end, trailing, blank, case, order, quoting, has_time
):
    separator, decimal = dialect
    frame = WALK[:250][[name for name in order if has_time or name != "time_s"]]
    header, *rows = (
        frame.rename(columns=case)
        .to_csv(index=False, sep=separator, decimal=decimal, quoting=quoting * (separator != " "))
        .splitlines()
    )
    rows = [row + separator * (trailing != "none") for row in rows]
    if blank is not None:
        rows.insert(100, separator * (frame.shape[1] - 1) if blank == "separators" else blank)
    content = above + "\n".join([header + separator * (trailing == "all"), *rows, ""])
    folder = tmp_path_factory.mktemp("text")
    recording = read_text(folder, content.replace("\n", line_end), rate=100)
    assert_same(recording, WALK[:250], within=1e-7)
    assert np.array_equal(recording.time_s, WALK.time_s[:250])


def test_blocks_join_without_losing_a_row(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BLOCK_CHARACTERS", 5000)
    assert_same(read_text(tmp_path, CSV.replace("\n3.0,", "\n \n3.0,")), WALK)


def test_a_row_of_units_below_the_header_is_obeyed(tmp_path):
    frame = scaled(unitless(WALK)[["time", "knee_angle"]], "time", 1000)
    frame["knee_angle"] = np.degrees(frame.knee_angle)
    content = frame.to_csv(index=False).replace("\n", "\n[ms],°\n", 1)
    assert_same(read_text(tmp_path, content), WALK[["knee_angle_rad"]])


def test_a_row_of_groups_above_the_header_places_the_sensors(tmp_path):
    frame = pd.concat([WALK.time_s, one_sensor(WALK, "shank"), one_sensor(WALK, "foot")], axis=1)
    content = ",Shank,,,,,,Foot,,,,,\n" + frame.to_csv(index=False)
    assert_same(read_text(tmp_path, content), WALK.filter(regex="shank|foot"))


def test_a_rate_stated_above_the_header_times_the_rows(tmp_path):
    rows = walk(np.arange(201) / 50).drop(columns="time_s").to_csv(index=False)
    assert read_text(tmp_path, "// Update Rate: 50.0Hz\n" + rows).time_s[-1] == 4


def test_an_unnamed_index_and_extra_columns_are_passed_over(tmp_path):
    frame = WALK.assign(state="stance, early", knee_theta_des=3.0, FreeAcc_X=0.1)
    assert_same(read_text(tmp_path, frame.to_csv()), WALK)


@pytest.mark.parametrize("cell", ["ERROR", "", "sensor lost", "#REF!", "inf"])
def test_cells_without_a_number_are_a_gap_and_never_zero(tmp_path, cell):
    frame, expected = WALK.astype(object), WALK.copy()
    frame.loc[200:204, "foot_gyr_y_radps"] = cell
    expected.loc[200:204, "foot_gyr_y_radps"] = np.nan
    assert_same(read_text(tmp_path, frame.to_csv(index=False)), expected)


@pytest.mark.parametrize("kept", [2, 40])
def test_a_last_line_cut_short_is_left_out(tmp_path, kept):
    content = CSV[: CSV.rindex("\n5.99,") + 1 + kept]
    assert_same(read_text(tmp_path, content), WALK[:-1])


def test_broken_rows_keep_their_place_in_a_file_without_time(tmp_path):
    lines = WALK.drop(columns="time_s").to_csv(index=False).splitlines()
    lines[101:106] = [line[:30] for line in lines[101:106]]
    expected = WALK.copy()
    expected[100:105] = np.nan
    assert_same(read_text(tmp_path, "\n".join(lines), rate=100), expected)


def test_a_header_repeated_in_the_middle_changes_nothing(tmp_path):
    header = CSV.partition("\n")[0]
    assert_same(read_text(tmp_path, CSV.replace("\n3.0,", f"\n{header}\n3.0,")), WALK)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("", "no table of numbers"),
        (CSV.partition("\n")[0], "no table of numbers"),
        (re.sub(r"-(\d\.\d+),", r"(\1),", CSV), r"column \w+: \d+ cells such as '\("),
        (CSV.replace(".", ","), "header names 30 columns but the rows have"),
        (CSV.replace("speed_ref_mps,", ""), "header names 29 columns but the rows have 30"),
        (CSV.partition("\n")[2], r'columns."#1" = '),
        (CSV.replace("force_x_n", "force_z_n"), "force_z is also in"),
    ],
    ids=["empty", "header", "brackets", "commas", "name lost", "no header", "twice"],
)
def test_a_table_that_cannot_be_read_for_sure_is_refused(tmp_path, content, cause):
    with pytest.raises(InputError, match=cause):
        read_text(tmp_path, content)


def test_a_file_past_the_limit_is_refused_before_it_is_parsed(tmp_path, monkeypatch):
    monkeypatch.setattr(text, "BlockParser", None)
    with (tmp_path / "huge.csv").open("w") as sparse:
        sparse.truncate(13 * 10**9)
    with pytest.raises(InputError, match="limit of 12 GB"):
        read_recording(tmp_path / "huge.csv")
    (tmp_path / "huge.csv").unlink()
    monkeypatch.setattr(table, "MAX_ROWS", 500)
    with pytest.raises(InputError, match="rows, over the limit of 500"):
        read_text(tmp_path, CSV)


SCRAPS = ["", ",", "\n", '"', ";", "\t", "-", "e999", "nan", "\0", "#", "12:00", "time", "0" * 30]


@settings(max_examples=60)
@given(
    columns=st.sampled_from(["time|foot", "time|knee", "foot_acc", "time|force_z", "speed|knee_a"]),
    rows=st.sampled_from([1, 2, 3, 12, 120]),
    damage=st.lists(st.tuples(st.floats(0, 1), st.integers(0, 90), st.sampled_from(SCRAPS))),
    rate=st.sampled_from([None, 100, 128]),
)
def test_any_damage_gives_a_recording_or_one_line(tmp_path_factory, columns, rows, damage, rate):
    content = WALK.filter(regex=columns)[:rows].to_csv(index=False)
    for share, length, scrap in damage:
        at = int(share * len(content))
        content = content[:at] + scrap + content[at + length :]
    try:
        recording = read_text(tmp_path_factory.mktemp("damage"), content, rate=rate)
    except InputError as refusal:
        assert "\n" not in str(refusal)
    else:
        assert not np.isinf(recording.values).any()
        np.testing.assert_allclose(np.diff(recording.time_s), 0.01, atol=4e-4)
