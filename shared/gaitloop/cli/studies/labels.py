from pathlib import Path
from typing import Annotated

import typer

from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def labels(
    out: Annotated[Path, typer.Option(help="The folder for the report and its tables.")],
    folder: Annotated[
        Path | None, typer.Argument(help="One folder a wearer; else simulated wearers.")
    ] = None,
    trials: Annotated[str, typer.Option(help="Only trials whose names start with this.")] = "",
    tuned_on: Annotated[
        str, typer.Option(metavar="A,B", help="Wearers to report apart from the others.")
    ] = "",
    wearers: Annotated[int, typer.Option(min=1, help="How many to simulate.")] = 10,
    overground: Annotated[
        tuple[Path, Path] | None,
        typer.Option(metavar="FILE CSV", help="A walk, and its measured stride lengths."),
    ] = None,
) -> None:
    """Score the IMUs' stride labels against a reference."""
    from gaitloop.recordings.read import read_cohort, read_recording
    from gaitloop.studies.labels import length_study, simulated_cohort, speed_study
    from gaitloop.studies.report import Report

    if folder:
        cohort = {
            wearer: [
                read_recording(path) for name, path in paths.items() if name.startswith(trials)
            ]
            for wearer, paths in read_cohort(folder).items()
        }
        if not any(cohort.values()):
            raise InputError(f"no trial in {folder} has a name that starts with {trials!r}")
    else:
        cohort = simulated_cohort(wearers)
    apart = set(filter(None, tuned_on.split(",")))
    if unknown := apart - cohort.keys():
        raise InputError(f"--tuned-on names no such wearers: {', '.join(sorted(unknown))}")
    report = Report(f"Stride labels: {folder.resolve().name if folder else 'simulated wearers'}")
    tables = [speed_study(report, cohort, apart)]
    if overground:
        tables.append(length_study(report, *overground))
    report.write(out / "report.html")
    for table in tables:
        typer.echo(table.to_string(index=False, float_format="{:.4f}".format))
    typer.echo(f"Wrote {out / 'report.html'}")
