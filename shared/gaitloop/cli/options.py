"""Flags that several commands share."""

from typing import Annotated

import typer

Workers = Annotated[int, typer.Option(help="Trials at once; -1 for one a core.")]
Ray = Annotated[
    str | None,
    typer.Option(metavar="ADDRESS", help="Run trials on this Ray cluster; `local` starts one."),
]
