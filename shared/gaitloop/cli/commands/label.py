from pathlib import Path
from typing import Annotated

import typer

from gaitloop.choices import Side
from gaitloop.errors import InputError

app = typer.Typer()


@app.command()
def label(
    file: Annotated[Path, typer.Argument(help="A recording with a foot or shank IMU.")],
    out: Annotated[Path, typer.Option(help="The CSV file of start_s, end_s and speed_mps.")],
    confidence: Annotated[
        bool, typer.Option("--confidence", help="Add each label's speed_sd_mps.")
    ] = False,
    side: Annotated[Side | None, typer.Option(help="Which leg, if the file has both.")] = None,
    rate: Annotated[float | None, typer.Option(help="In Hz, if the file has no times.")] = None,
) -> None:
    """Give each stride of a recording its speed, from the IMUs alone."""
    from gaitloop.files import write_atomically
    from gaitloop.recordings.read import read_recording
    from gaitloop.speed.labeller import StrideLabeller

    if out.resolve() == file.resolve():
        raise InputError(f"--out would overwrite {file}: choose another name")
    recording = read_recording(file, side=side, rate=rate)
    try:
        labeller = StrideLabeller(recording.channels, "imu", keep_channels=())
    except InputError as error:
        raise InputError(f"{file}: {error}") from None
    strides = [stride for _, stride in labeller.walk(recording)]
    columns = ["start_s", "end_s", "speed_mps", *(["speed_sd_mps"] if confidence else [])]
    rows = ([f"{getattr(stride, name):.4f}" for name in columns] for stride in strides)
    write_atomically(out, "".join(f"{','.join(row)}\n" for row in (columns, *rows)).encode())

    typer.echo(f"{len(strides)} strides labelled from the {labeller.segment} IMU, in {out}.")
    if reasons := [f"{why} ({count})" for why, count in labeller.unlabelled.most_common()]:
        typer.echo(f"Without a label: {', '.join(reasons)}.")
