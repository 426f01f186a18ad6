"""Running a study's trials side by side, resumably."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cache
from pathlib import Path
from typing import Any

import joblib
from pydantic_core import from_json, to_json

from gaitloop.errors import InputError
from gaitloop.files import write_atomically
from gaitloop.progress import progress
from gaitloop.studies.cluster import ray_cores


def run_trials(
    trial: Callable[..., Any],
    arguments: Sequence[Mapping[str, Any]],
    description: str,
    *,
    done_dir: Path | None = None,
    workers: int = -1,
    ray_address: str | None = None,
) -> list[Any]:
    """`trial(**each)` for each of the arguments, in their order, as plain JSON values.

    A trial draws only on its arguments (a seed among them), so where it runs changes nothing.
    Results kept in `done_dir` are not computed again; they are known by the arguments' content,
    so pass data rather than the path of a file that may change.
    """
    if workers == 0:
        raise InputError("--workers cannot be 0: give a count, or -1 for one a core")
    name = (_package_digest(), trial.__module__, trial.__qualname__)
    files = [done_dir and done_dir / f"{joblib.hash((name, each))}.json" for each in arguments]
    results = {
        index: file.read_bytes() for index, file in enumerate(files) if file and file.exists()
    }
    calls = [
        joblib.delayed(_as_json)(index, trial, each)
        for index, each in enumerate(arguments)
        if index not in results
    ]
    with _finishing(calls, workers, ray_address) as finished:
        for index, result in progress(finished, description, total=len(calls)):
            results[index] = result
            if file := files[index]:
                write_atomically(file, result)
    return [from_json(results[index]) for index in range(len(arguments))]


@cache
def _package_digest() -> str:
    """Of the code and what ships with it, so that a changed gaitloop resumes nothing stale."""
    files = sorted(Path(__file__).parents[1].rglob("*.*"))
    kept = (file for file in files if file.suffix in (".py", ".json", ".safetensors"))
    return str(joblib.hash([file.read_bytes() for file in kept]))


def _as_json(
    index: int, trial: Callable[..., Any], arguments: Mapping[str, Any]
) -> tuple[int, bytes]:
    return index, to_json(trial(**arguments), fallback=lambda array: array.tolist())


@contextmanager
def _finishing(
    calls: list[Any], workers: int, ray_address: str | None
) -> Iterator[Iterator[tuple[int, bytes]]]:
    if ray_address is None:
        yield joblib.Parallel(workers, return_as="generator_unordered")(calls)
        return
    with ray_cores(ray_address) as cores, joblib.Parallel(workers, backend="ray") as parallel:
        # Ray's back end cannot hand results over one by one, so they are kept batch by batch.
        size = 4 * cores
        batches = (calls[start : start + size] for start in range(0, len(calls), size))
        yield (result for batch in batches for result in parallel(batch))
