"""`gaitloop study tuner-priors`."""

from pathlib import Path
from typing import Annotated, get_args

import typer

from gaitloop.choices import Walker
from gaitloop.cli.options import Ray, Workers

app = typer.Typer()


@app.command("tuner-priors")
def tuner_priors(
    out: Annotated[Path, typer.Option(help="Folder for the fitted files.")],
    walker: Annotated[Walker | None, typer.Option(help="Only this one.")] = None,
    share: Annotated[float, typer.Option(min=0.01, max=10, help="Scales the data.")] = 1.0,
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """Refit the models and policies that the tuners ship with."""
    from functools import partial

    from gaitloop.studies.parallel import run_trials
    from gaitloop.studies.tuning.fitting import refit

    out.mkdir(parents=True, exist_ok=True)
    run = partial(run_trials, workers=workers, ray_address=ray)
    for each in [walker] if walker else get_args(Walker):
        refit(each, out, run, share)
    typer.echo(f"Wrote {out}")
