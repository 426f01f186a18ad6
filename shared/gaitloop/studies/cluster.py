"""Ray, as joblib's back end."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from gaitloop.errors import InputError


@contextmanager
def ray_cores(address: str) -> Iterator[int]:
    """Joins a cluster, or for `local` starts one on loopback, and gives its count of cores."""
    with _kept_to_this_machine() if address == "local" else nullcontext():
        try:
            import ray
            from ray.util.joblib import register_ray
        except ImportError:
            raise InputError("--ray needs the `ray` extra: pip install '.[ray]'") from None
        register_ray()
        with ray.init(address, include_dashboard=False):
            yield int(ray.cluster_resources()["CPU"])


@contextmanager
def _kept_to_this_machine() -> Iterator[None]:
    """Without a cluster file in its home, Ray asks three clouds' metadata servers where it runs."""
    before = dict(os.environ)
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("provider: {type: local}\n")
        os.environ.update(
            HOME=home,
            RAY_USAGE_STATS_ENABLED="0",
            RAY_ENABLE_WINDOWS_OR_OSX_CLUSTER="0",  # On any system, this means loopback only.
        )
        try:
            yield
        finally:
            os.environ.clear()
            os.environ.update(before)
