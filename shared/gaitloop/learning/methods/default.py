"""The default method."""

from gaitloop.learning.methods.conventional import Conventional


class Default(Conventional):
    fuses_labels = True


METHOD = Default
