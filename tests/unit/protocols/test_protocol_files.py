from dataclasses import replace

import pytest
from typer.testing import CliRunner

from gaitloop.cli.main import build_app
from gaitloop.errors import InputError
from gaitloop.protocols.models import missing_model
from gaitloop.protocols.progress import read_progress
from gaitloop.protocols.protocol import Trial, read_protocol
from gaitloop.settings import Settings
from gaitloop.speed.model import SHIPPED_MODEL, SpeedModel

TRIAL = '[[trials]]\nname = 1\nbelt = "0.5:20"\n'


def test_a_file_from_notepad_reads_like_a_clean_one(tmp_path):
    file = tmp_path / "own.toml"
    file.write_text(TRIAL + "lambda = 0.3\n", encoding="utf-8-sig", newline="\r\n")
    (trial,) = read_protocol(file).trials
    assert (trial.name, trial.stages, trial.balance_lambda) == ("1", ((0.5, 20),), 0.3)


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "trials: Field required"),
        ("[[trials]\n", "line 1"),
        ("format_version = 2\n" + TRIAL, "update gaitloop"),
        (TRIAL + "frozen_speed = [0.3]", "trials #1 frozen_speed"),
        (TRIAL.replace("0.5", "0,5"), "decimal points"),
        (TRIAL * 2, "two trials are named 1"),
        (TRIAL + 'tests = "7"', "no earlier one"),
        (TRIAL + "#" * 40_000, "larger than"),
    ],
    ids=lambda value: value[:20],
)
def test_a_bad_file_is_refused_in_one_line_that_names_the_cause(tmp_path, text, cause):
    (tmp_path / "own.toml").write_text(text)
    with pytest.raises(InputError, match=rf"^[^\n]*own\.toml[^\n]*{cause}[^\n]*$"):
        read_protocol(tmp_path / "own.toml")


def test_newer_progress_is_refused(tmp_path):
    (tmp_path / "protocol.json").write_text('{"format_version": 2}')
    with pytest.raises(InputError, match="newer gaitloop"):
        read_progress(tmp_path / "protocol.json")


def test_check_names_each_model_that_is_missing_or_saw_the_withheld_speeds(tmp_path):
    shipped = SpeedModel.load(SHIPPED_MODEL)
    right = replace(shipped, provenance={"withheld_mps": [0.3, 0.4]})
    right.save(tmp_path / "models/without-0.3-0.4.safetensors")
    right.save(tmp_path / "models/without-0.5-0.6.safetensors")
    variables = {"GAITLOOP_PROFILES_DIR": str(tmp_path / "wearers")}
    result = CliRunner().invoke(build_app(), ["protocol", "check", "speed-paper"], env=variables)
    assert result.exit_code == 1
    assert "--withhold 0.3" not in result.output
    assert "is no model pretrained without 0.5 and 0.6 m/s" in result.output
    assert f"--withhold 0.7 --withhold 0.8 --out {tmp_path}/models/without-0.7-0.8" in result.output


def test_a_real_leg_never_restarts_from_the_simulated_model():
    trial = Trial(name="8", belt="staircase", restart=True)
    assert "--model" in missing_model(Settings(model=None), trial, bears_a_person=True)
    assert missing_model(Settings(model=None), trial, bears_a_person=False) is None
