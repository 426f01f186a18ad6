"""`gaitloop tune`."""

from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import Engine, TuneMethod, Walker, Wearers
from gaitloop.cli.options import Ray, Workers

app = typer.Typer()


@app.command()
def tune(
    out: Annotated[Path, typer.Option(help="Folder for trials.csv.")],
    method: TuneMethod = "default",
    walker: Walker = "five-segment",
    wearers: Wearers = "varied",
    slope: Annotated[float, typer.Option(metavar="DEG", help="Uphill, 0 to 6.")] = 0.0,
    trials: Annotated[int, typer.Option(min=1, max=100_000)] = 30,
    seed: Annotated[int, typer.Option(min=0, help="Draws the wearers and their starts.")] = 0,
    engine: Engine = "mujoco",
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """Run knee-tuning trials on simulated wearers."""
    import pandas as pd

    from gaitloop.files import write_atomically
    from gaitloop.studies.parallel import run_trials
    from gaitloop.studies.tuning.summary import summarise
    from gaitloop.tuning.benchmark import Condition, benchmark_trial

    condition = Condition(walker, wearers, slope, engine=engine)
    out.mkdir(parents=True, exist_ok=True)
    shared = {"method": method, "condition": condition, "seed": seed}
    arguments = [shared | {"index": index} for index in range(trials)]
    table = pd.DataFrame(
        run_trials(benchmark_trial, arguments, "Tuning", workers=workers, ray_address=ray)
    )
    write_atomically(out / "trials.csv", table.to_csv(index=False).encode())
    typer.echo(", ".join(f"{name} {value}" for name, value in summarise(table).items()))
    typer.echo(f"Wrote {out / 'trials.csv'}")
