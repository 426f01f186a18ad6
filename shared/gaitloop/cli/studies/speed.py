from pathlib import Path
from typing import Annotated

import typer

from gaitloop.cli.options import Ray, Workers

app = typer.Typer()


@app.command()
def speed(
    out: Annotated[Path, typer.Option(help="Gets the report; run again to resume.")],
    folder: Annotated[
        Path | None, typer.Argument(help="One folder a wearer; else simulated wearers.")
    ] = None,
    adapt_on: Annotated[
        str | None, typer.Option(help="The trial to adapt on; else that of widest speeds.")
    ] = None,
    wearers: Annotated[int, typer.Option(min=2, help="How many to simulate.")] = 10,
    seeds: Annotated[int, typer.Option(min=1, help="With a folder: repeats of each trial.")] = 3,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="With a folder: also try four trainers.")
    ] = False,
    steps: Annotated[
        int | None,
        typer.Option(min=20, help="With a folder: shorten pretraining, for a first look."),
    ] = None,
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """The default speed estimator beside the paper's, on wearers that no model has seen."""
    from gaitloop.files import write_atomically
    from gaitloop.studies.continual.bench import Bench
    from gaitloop.studies.continual.cohort import recorded_subjects, simulated_subjects
    from gaitloop.studies.speed_benchmark import (
        FOUR_CANDIDATES,
        RECORDED,
        in_simulation,
        on_recordings,
    )
    from gaitloop.studies.speed_benchmark_report import headline, speed_report, summarise

    out.mkdir(parents=True, exist_ok=True)
    subjects = (
        recorded_subjects(folder, adapt_on, least_trials=1)
        if folder
        else simulated_subjects(wearers, "simulated-0")
    )
    bench = Bench(subjects, 0, out / ".done", workers, ray, folds=2, every_pair=False)
    if folder:
        contenders = RECORDED | (FOUR_CANDIDATES if candidates else {})
        trials = on_recordings(bench, contenders, seeds, steps)
        source = f"{len(subjects)} wearers of {folder}, each left out in turn. Seeds: {seeds}."
    else:
        trials = in_simulation(bench)
        source = f"{wearers} simulated wearers; each half starts from models of the other half."
    speed_report(trials, source).write(out / "speed.html")
    write_atomically(out / "speed-trials.csv", trials.to_csv(index=False).encode())
    typer.echo(headline(summarise(trials)).to_string(index=False))
    typer.echo(f"Mean absolute errors in m/s. Written: {out / 'speed.html'}")
