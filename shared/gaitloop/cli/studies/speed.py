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
    wearers: Annotated[int, typer.Option(min=1, help="How many to simulate and test.")] = 6,
    seeds: Annotated[int, typer.Option(min=1)] = 3,
    candidates: Annotated[
        bool, typer.Option("--candidates", help="With a folder: also try four trainers.")
    ] = False,
    steps: Annotated[
        int | None, typer.Option(min=20, help="Shorten pretraining, for a first look.")
    ] = None,
    workers: Workers = -1,
    ray: Ray = None,
) -> None:
    """The default speed estimator beside the paper's, on wearers that no model has seen."""
    from functools import partial

    from gaitloop.files import write_atomically
    from gaitloop.studies.continual.cohort import recorded_subjects, simulated_subjects
    from gaitloop.studies.parallel import run_trials
    from gaitloop.studies.speed_benchmark import FOUR_CANDIDATES, RECORDED, Benchmark
    from gaitloop.studies.speed_benchmark_report import headline, speed_report, summarise

    out.mkdir(parents=True, exist_ok=True)
    run_each = partial(run_trials, done_dir=out / ".done", workers=workers, ray_address=ray)
    benchmark = Benchmark(run_each, seeds, steps)
    if folder:
        subjects = recorded_subjects(folder, adapt_on, least_trials=1)
        trials = benchmark.recorded(subjects, RECORDED | (FOUR_CANDIDATES if candidates else {}))
        source = f"{len(subjects)} wearers of {folder}, each left out in turn; {seeds} seeds."
    else:
        subjects = simulated_subjects(wearers, "tested")
        trials = benchmark.simulated(subjects, simulated_subjects(9, "pretrained"))
        source = f"{wearers} simulated wearers, with models from nine others; {seeds} seeds."
    speed_report(trials, source).write(out / "speed.html")
    write_atomically(out / "speed-trials.csv", trials.to_csv(index=False).encode())
    typer.echo(headline(summarise(trials)).to_string(index=False))
    typer.echo(f"Mean absolute errors in m/s. Written: {out / 'speed.html'}")
