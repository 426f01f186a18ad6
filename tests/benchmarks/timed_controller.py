"""The real controller, which on ending prints how old the latest estimates were when they came."""

import json
import time
from collections import deque

from gaitloop.control.responder import Responder
from gaitloop.serve import serve

respond, hear = Responder.respond, Responder.hear
sampled_s, ages_s = [0.0] * 1000, deque(maxlen=10_000)


def noting_respond(responder, frame):
    sampled_s[frame.tick % 1000] = frame.leg_time_s
    return respond(responder, frame)


def noting_hear(responder, estimate):
    hear(responder, estimate)
    ages_s.append(time.monotonic() - sampled_s[estimate.tick % 1000])


if __name__ == "__main__":
    Responder.respond, Responder.hear = noting_respond, noting_hear
    serve("controller")
    print(json.dumps(list(ages_s)))
