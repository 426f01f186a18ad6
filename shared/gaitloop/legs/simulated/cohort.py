"""Many simulated wearers' walks, as files."""

import zlib
from pathlib import Path
from typing import Any

from gaitloop.legs.simulated.belt import PROFILES, BeltProfile, parse_profile
from gaitloop.legs.simulated.closed_loop import simulate_walk
from gaitloop.profile import Wearer
from gaitloop.recordings.write import write_parquet
from gaitloop.studies.parallel import run_trials


def cohort_wearers(count: int, seed: int) -> list[Wearer]:
    return [Wearer(id=f"sim-{seed}-{index:02d}") for index in range(count)]


def record_cohort(
    folder: Path, count: int, seed: int, profile_text: str, workers: int
) -> list[dict[str, Any]]:
    """Each profile has its own file and its own noise, so several can share a folder."""
    profile = parse_profile(profile_text)
    noise_seed = zlib.crc32(repr([tuple(map(float, stage)) for stage in profile]).encode())
    name = profile_text.strip() if profile_text.strip() in PROFILES else f"typed-{noise_seed:08x}"
    folder.mkdir(parents=True, exist_ok=True)
    walks = [
        {
            "wearer": wearer,
            "profile": profile,
            "seed": noise_seed,
            "file": folder.absolute() / wearer.id / f"{name}.parquet",
        }
        for wearer in cohort_wearers(count, seed)
    ]
    return run_trials(_record, walks, "Walking", workers=workers)


def _record(wearer: Wearer, profile: BeltProfile, seed: int, file: Path) -> dict[str, Any]:
    walk = simulate_walk(wearer, profile, seed=seed)
    write_parquet(walk.recording, file)
    return {
        "file": f"{wearer.id}/{file.name}",
        "mass_kg": walk.wearer.mass_kg,
        "height_m": walk.wearer.height_m,
        "seconds": walk.recording.time_s[-1],
        "falls": walk.falls,
        "buckles": walk.buckles,
    }
