"""Sending an operator's action from the command line."""

import typer

from gaitloop.bus.client import ask
from gaitloop.errors import InputError
from gaitloop.messages.actions import Request
from gaitloop.settings import Settings


def operate(kind: str, **fields: object) -> None:
    """Prints the confirmation of the service that carried the action out."""
    request = Request.model_validate({"request_id": "", "action": {"kind": kind, **fields}})
    ack = ask(Settings(), request.action)
    if not ack.ok:
        raise InputError(ack.detail)
    typer.echo(f"{ack.service}: {ack.detail}")
