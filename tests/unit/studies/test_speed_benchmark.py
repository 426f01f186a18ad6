import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

from gaitloop.cli.main import build_app
from gaitloop.learning.scoring import Scored
from gaitloop.recordings.write import write_parquet
from gaitloop.studies.speed_benchmark import HOLD, MEAN, RECORDED, ramp_lag_s
from tests.unit.learning.walks import quick_walk


def test_the_lag_is_the_shift_and_not_the_bias():
    time_s = np.arange(0, 60, 0.02)
    corners = ([0, 20, 22, 40, 42], [0.4, 0.4, 0.6, 0.6, 0.8])
    late_and_low = np.interp(time_s - 0.7, *corners) - 0.05
    assert ramp_lag_s(Scored(time_s, late_and_low, np.interp(time_s, *corners))) == pytest.approx(
        0.7
    )


def test_the_command_reports_every_contender_beside_the_no_network_rows(tmp_path):
    write_parquet(quick_walk(1), tmp_path / "data/ann/first.parquet")
    write_parquet(quick_walk(1, seed=1), tmp_path / "data/ann/second.parquet")
    write_parquet(quick_walk(2), tmp_path / "data/bob/first.parquet")
    line = f"study speed {tmp_path}/data --adapt-on first --seeds 1 --steps 20 --workers 1"
    arguments = [*line.split(), "--out", str(tmp_path)]
    assert CliRunner().invoke(build_app(), arguments, catch_exceptions=False).exit_code == 0
    table = pd.read_csv(tmp_path / "speed.csv").set_index(["measure", "variant"])
    assert set(table.loc["running"].index) == {*RECORDED, HOLD}
    assert set(table.loc["frozen: second"].index) == {*RECORDED, MEAN}
    first, second = (quick_walk(1, seed=seed).speed_ref_mps for seed in (0, 1))
    assert table["mean"]["frozen", MEAN] == pytest.approx(abs(second - first.mean()).mean())
    assert (
        table["mean"]["running", "default"]
        < table["mean"]["running", "paper's recipe, never adapted"]
    )
    assert HOLD.split(":")[0] in (tmp_path / "speed.html").read_text()
