"""The services of a whole system."""

NICENESS = {
    "broker": 5,
    "sensor": 0,
    "controller": 0,
    "predictor": 2,
    "recorder": 10,
    "backward-estimator": 10,
    "irl-tuner": 10,
    "cl-trainer": 15,
    "console": 5,
}
"""How readily each gives way to the fast path."""

SERVICES = tuple(NICENESS)
