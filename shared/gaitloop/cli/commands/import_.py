"""`gaitloop import`: a lab's own logs as recordings."""

from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import Side

app = typer.Typer()


@app.command("import")
def import_logs(
    files: Annotated[
        list[str],
        typer.Argument(
            metavar="FILE...",
            help="The files of one walk, or a folder of wearers' folders. Where a file's columns "
            "don't say what it is, write thigh=FILE, shank=FILE, foot=FILE or belt=FILE.",
        ),
    ],
    out: Annotated[Path, typer.Option(help="A .parquet file; for a folder of wearers, a folder.")],
    rate: Annotated[
        float | None, typer.Option(metavar="HZ", help="The sampling rate of a file without time.")
    ] = None,
    side: Annotated[Side | None, typer.Option(help="The leg to take, if both are there.")] = None,
    offset: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[FILE=]S",
            help="A file that shares no clock starts this many seconds after the first sensor's.",
        ),
    ] = None,
    mapping: Annotated[
        Path | None, typer.Option(help="A mapping file, besides any mapping.toml beside the data.")
    ] = None,
) -> None:
    """Convert a lab's logs to recordings, and say how each channel was read."""
    from gaitloop.errors import InputError
    from gaitloop.recordings.importing import import_cohort, import_walk
    from gaitloop.recordings.mapping import Mapping, load_mapping

    given = (load_mapping(mapping) if mapping else Mapping()).then(Mapping(rate=rate, side=side))
    if out.suffix.lower() == ".parquet":
        typer.echo(import_walk(files, out, given, offset or []))
    elif len(files) == 1 and Path(files[0]).is_dir() and not offset:
        for text in import_cohort(Path(files[0]), out, given):
            typer.echo(text)
    else:
        raise InputError(
            f"--out {out} must end in .parquet; a folder of wearers' folders goes to a folder, "
            "with any offsets in its mapping.toml"
        )
