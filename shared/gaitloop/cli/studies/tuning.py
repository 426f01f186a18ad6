"""`gaitloop study tuning`."""

from pathlib import Path
from typing import Annotated

import typer

from gaitloop.cli.options import Ray, Workers

app = typer.Typer()


@app.command()
def tuning(
    out: Annotated[Path, typer.Option(help="Folder for the report; a rerun resumes there.")] = Path(
        "runs/tuning-study"
    ),
    full: Annotated[bool, typer.Option("--full", help="The paper's 30 runs, not 3.")] = False,
    seed: Annotated[int, typer.Option(min=0)] = 0,
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """Repeat the tuning paper's Figs. 3-8 and Table II."""
    from functools import partial

    from gaitloop.studies.parallel import run_trials
    from gaitloop.studies.tuning.experiments import FULL, REDUCED, run_experiments
    from gaitloop.studies.tuning.page import tuning_report

    out.mkdir(parents=True, exist_ok=True)
    run = partial(run_trials, done_dir=out / "trials", workers=workers, ray_address=ray)
    results = run_experiments(FULL if full else REDUCED, seed, run)
    tuning_report(results).write(out / "report.html")
    typer.echo(f"Wrote {out / 'report.html'}")
