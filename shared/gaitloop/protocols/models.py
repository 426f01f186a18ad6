"""The pretrained models that a protocol's trials begin from."""

from functools import lru_cache
from pathlib import Path

from gaitloop.errors import InputError
from gaitloop.protocols.protocol import Trial
from gaitloop.settings import Settings


def model_file(settings: Settings, trial: Trial) -> Path | None:
    """None for the model that the services started with."""
    if not trial.withheld_mps:
        return None
    speeds = "-".join(f"{speed:g}" for speed in sorted(trial.withheld_mps))
    return settings.profiles_dir.absolute().parent / "models" / f"without-{speeds}.safetensors"


def missing_model(settings: Settings, trial: Trial, bears_a_person: bool) -> str | None:
    """What the trial lacks, and how to make it."""
    path = model_file(settings, trial)
    if path is None:
        if trial.restart and bears_a_person and settings.model is None:
            return "needs a model pretrained on this leg: start the services with --model"
        return None
    speeds = sorted(trial.withheld_mps)
    words = " and ".join(f"{speed:g}" for speed in speeds)
    flags = " ".join(f"--withhold {speed:g}" for speed in speeds)
    remedy = f"`gaitloop pretrain COHORT {flags} --out {path}`"
    if not path.is_file():
        return f"needs a model pretrained without {words} m/s: {remedy}"
    if _withheld_mps(path, path.stat().st_mtime_ns) != speeds:
        return f"{path.name} is no model pretrained without {words} m/s: {remedy}"
    return None


@lru_cache(maxsize=64)
def _withheld_mps(path: Path, _changed_ns: int) -> list[float] | None:
    # Brings in numba, which a console without such a model should not pay for.
    from gaitloop.speed.model import SpeedModel

    try:
        return sorted(SpeedModel.load(path).provenance.get("withheld_mps", ()))
    except InputError:
        return None
