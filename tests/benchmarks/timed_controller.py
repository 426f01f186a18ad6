"""The real controller, which on ending prints how old each estimate was when it came."""

import json
import time

from gaitloop.control.responder import Responder
from gaitloop.serve import serve

respond, hear = Responder.respond, Responder.hear
sampled_s, heard_s = {}, {}


def noting_respond(responder, frame):
    sampled_s[frame.tick] = frame.leg_time_s
    return respond(responder, frame)


def noting_hear(responder, estimate):
    hear(responder, estimate)
    heard_s[estimate.tick] = time.monotonic()


if __name__ == "__main__":
    Responder.respond, Responder.hear = noting_respond, noting_hear
    serve("controller")
    print(json.dumps([heard_s[tick] - sampled_s[tick] for tick in heard_s.keys() & sampled_s]))
