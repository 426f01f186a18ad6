from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import ExportFormat

app = typer.Typer()


@app.command()
def export(
    files: Annotated[list[Path], typer.Argument(help="Recordings, or a visit's folder.")],
    out: Annotated[Path, typer.Option(help="Gets a new folder for each recording.")],
    file_format: Annotated[ExportFormat, typer.Option("--format")] = "parquet",
) -> None:
    """Write recordings as Parquet, CSV or MATLAB tables."""
    from gaitloop.recordings.export import export
    from gaitloop.recordings.visits import walks_in

    for path in walks_in(files):
        typer.echo(f"Wrote {export(path, out, file_format)}")
