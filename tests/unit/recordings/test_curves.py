import numpy as np
import pytest

from gaitloop.errors import InputError
from gaitloop.recordings.curves import read_knee_curve

PHASE = np.linspace(0, 1, 51)


def knee_deg(phase):
    """Straightest at heel strike, with a bend in stance and a larger one in swing."""
    phase = phase % 1
    stance = 15 * np.sin(np.pi * np.minimum(phase / 0.4, 1)) ** 2
    return 3 + stance + 57 * np.sin(np.pi * np.maximum(phase - 0.4, 0) / 0.6) ** 2


def read(path, header, *columns, separator=",", **options):
    np.savetxt(path, np.column_stack(columns), "%12.6f", separator, header=header, comments="")
    return np.degrees(read_knee_curve(path, **options))


EXPECTED = pytest.approx(knee_deg(np.linspace(0, 1, 101)), abs=0.3)


@pytest.mark.parametrize(
    ("header", "columns"),
    [
        ("percent,knee_deg", (100 * PHASE, knee_deg(PHASE))),
        ("Gait cycle (%),Knee flexion", (100 * PHASE[:-1], knee_deg(PHASE[:-1]))),
        ("hip,knee_angle_rad,time_s", (PHASE, np.radians(knee_deg(PHASE)), 4 + 1.2 * PHASE)),
        ("phase,angle", (PHASE**1.3, knee_deg(PHASE**1.3))),
        ("", (PHASE, knee_deg(PHASE))),
        ("", (np.radians(knee_deg(PHASE)),)),
    ],
)
def test_a_curve_in_csv_is_spread_evenly_over_its_stride(tmp_path, header, columns):
    assert read(tmp_path / "knee.csv", header, *columns) == EXPECTED


@pytest.mark.parametrize("separator", ["\t", " "])
def test_opensims_negative_flexion_becomes_positive(tmp_path, separator):
    header = "walk\nversion=1\nnRows=51\ninDegrees=yes\nendheader\ntime\tknee_angle_r\tknee_angle_l"
    columns = (PHASE, -knee_deg(PHASE), -knee_deg(PHASE + 0.5))
    path = tmp_path / "walk.mot"
    assert read(path, header, *columns, separator=separator, side="right") == EXPECTED
    with pytest.raises(InputError, match="knee_angle_r and knee_angle_l"):
        read_knee_curve(path)


@pytest.mark.parametrize(
    "joint", ["/jointset/knee_r/knee_angle_r", "/Jointset/Knee R/Knee Angle R"]
)
def test_several_strides_of_states_give_their_mean(tmp_path, joint):
    header = f"inDegrees=no\nendheader\ntime\t{joint}/value\t{joint}/speed"
    time_s = np.arange(30, 350) / 100
    columns = (time_s, -np.radians(knee_deg(time_s)), 0 * time_s)
    assert read(tmp_path / "states.sto", header, *columns, separator="\t") == EXPECTED


def test_a_row_without_a_number_is_not_left_out_in_silence(tmp_path, caplog):
    read(tmp_path / "knee.csv", "phase,knee", PHASE, knee_deg(PHASE))
    assert not caplog.text
    read(tmp_path / "knee.csv", "phase,knee", np.where(PHASE, PHASE, np.nan), knee_deg(PHASE))
    assert "column knee: left out 1 rows" in caplog.text


@pytest.mark.parametrize(
    ("header", "angle", "cause"),
    [
        ("phase,knee_rad", knee_deg(PHASE), "said to be in rad"),
        ("phase,knee", 180 - knee_deg(PHASE), "no walking knee"),
        ("phase,knee", knee_deg(PHASE + 0.6), "no whole stride"),
        ("phase,knee", knee_deg(0.8 * PHASE), "no whole stride"),
        ("phase,knee", np.where(abs(PHASE - 0.7) < 0.1, np.nan, knee_deg(PHASE)), "missing"),
        ("phase,hip", knee_deg(PHASE), "no knee angle"),
    ],
)
def test_what_is_not_a_stride_of_a_knee_is_refused(tmp_path, header, angle, cause):
    with pytest.raises(InputError, match=cause):
        read(tmp_path / "knee.csv", header, PHASE, angle)
