"""Gathers the commands, and turns a refusal into one line and a non-zero exit."""

import importlib
import pkgutil
import sys
from types import ModuleType

import typer

from gaitloop.cli import commands, studies
from gaitloop.errors import InputError


def gather(package: ModuleType, summary: str) -> typer.Typer:
    app = typer.Typer(
        help=summary,
        add_completion=False,
        pretty_exceptions_enable=False,
        rich_markup_mode=None,
    )
    for module in pkgutil.iter_modules(package.__path__):
        app.add_typer(importlib.import_module(f"{package.__name__}.{module.name}").app)
    return app


def build_app() -> typer.Typer:
    app = gather(commands, "Control a powered leg, learn its wearer's speed, and tune its knee.")
    app.add_typer(gather(studies, "Run an experiment and write its report."), name="study")
    return app


def main() -> None:
    try:
        sys.exit(build_app()(args=sys.argv[1:] or ["--help"], standalone_mode=False))
    except typer.TyperException as error:
        print("gaitloop:", *error.format_message().split(), file=sys.stderr)
        sys.exit(error.exit_code)
    except InputError as error:
        sys.exit(f"gaitloop: {error}")
    except OSError as error:
        where = f"{error.filename}: " if error.filename else ""
        sys.exit(f"gaitloop: {where}{error.strerror or error}")
    except ValueError as error:
        from pydantic import ValidationError

        if not isinstance(error, ValidationError):
            raise
        sys.exit(str(InputError.from_validation(error, "gaitloop")))
