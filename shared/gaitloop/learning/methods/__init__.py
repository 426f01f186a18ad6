"""One file a method, named after it, whose `METHOD` is a subclass of `base.Adaptation`."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING

from gaitloop.choices import Method

if TYPE_CHECKING:
    from gaitloop.learning.methods.base import Adaptation


def method_class(name: Method) -> type[Adaptation]:
    return importlib.import_module(f"{__name__}.{name.replace('-', '_')}").METHOD
