"""`--source osl`."""

from gaitloop.legs.osl.leg import OpenSourceLeg
from gaitloop.profile import Wearer


def open_osl(wearer: Wearer) -> OpenSourceLeg:
    return OpenSourceLeg(wearer)
