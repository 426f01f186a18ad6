"""The frozen network: no labels, and no stride integration."""

from gaitloop.learning.methods.base import Adaptation


class Frozen(Adaptation):
    learns = False


METHOD = Frozen
