"""A walk in closed form, which can be sampled at any times, and ways to save it."""

import numpy as np
import pandas as pd

from gaitloop.recordings.read import read_recording

STRIDE_S = 1.1037
STANCE = 0.6


def swing(time_s):
    return np.clip((time_s / STRIDE_S % 1 - STANCE) / (1 - STANCE), 0, 1)


def rate_of(signal, step=1e-4):
    return lambda time_s: (signal(time_s + step) - signal(time_s - step)) / (2 * step)


def knee(time_s):
    return 0.15 + 0.1 * np.sin(2 * np.pi * time_s / STRIDE_S) + np.sin(np.pi * swing(time_s)) ** 4


def ankle(time_s):
    return 0.25 * np.sin(2 * np.pi * time_s / STRIDE_S)


def imu(segment, time_s, speed_mps):
    """The foot rests through stance, and then covers one stride's length, pitching as it goes."""

    def forward(t):
        s = swing(t)
        shape = s - np.sin(2 * np.pi * s) * 2 / (3 * np.pi) + np.sin(4 * np.pi * s) / (12 * np.pi)
        return speed_mps * STRIDE_S * (np.floor(t / STRIDE_S) + shape)

    def upward(t):
        return 0.06 * np.sin(np.pi * swing(t)) ** 4

    def pitch(t):
        rolling = 0 if segment == "foot" else 0.2 * np.sin(2 * np.pi * t / STRIDE_S)
        return rolling + 0.6 * np.sin(2 * np.pi * swing(t)) * np.sin(np.pi * swing(t)) ** 2

    x, z = rate_of(rate_of(forward))(time_s), rate_of(rate_of(upward))(time_s) + 9.81
    cos, sin = np.cos(pitch(time_s)), np.sin(pitch(time_s))
    tremor = np.sin(23 * time_s + len(segment))
    acc = (cos * x - sin * z, 0.05 * tremor, sin * x + cos * z)
    gyr = (0.01 * tremor, rate_of(pitch)(time_s), 0.01 * np.cos(17 * time_s))
    return {f"{segment}_acc_{a}_mps2": v for a, v in zip("xyz", acc, strict=True)} | {
        f"{segment}_gyr_{a}_radps": v for a, v in zip("xyz", gyr, strict=True)
    }


def walk(time_s=None, speed_mps=1.0):
    """Time, the reference speed and all 28 channels, in our names and units."""
    time_s = np.arange(600) / 100 if time_s is None else time_s
    load = 800 * np.sin(np.pi * np.clip(time_s / STRIDE_S % 1 / STANCE, 0, 1)) ** 2
    columns = {"time_s": time_s, "speed_ref_mps": np.full(len(time_s), speed_mps)}
    for segment in ("thigh", "shank", "foot"):
        columns |= imu(segment, time_s, speed_mps)
    shares = {"force_x_n": 0.2, "force_y_n": 0, "force_z_n": 1}
    shares |= {"moment_x_nm": 0.01, "moment_y_nm": 0.1, "moment_z_nm": 0}
    columns |= {name: share * load for name, share in shares.items()}
    columns |= {"knee_angle_rad": knee(time_s), "ankle_angle_rad": ankle(time_s)}
    columns["knee_velocity_radps"] = rate_of(knee)(time_s)
    columns["ankle_velocity_radps"] = rate_of(ankle)(time_s)
    return pd.DataFrame(columns)


def unitless(frame):
    return frame.drop(columns="speed_ref_mps").rename(columns=lambda n: n.rpartition("_")[0])


def scaled(frame, pattern, factor):
    return frame.assign(**{name: frame[name] * factor for name in frame.filter(regex=pattern)})


def one_sensor(frame, segment):
    """As a device names its columns, without a word of where it sat."""
    part = unitless(frame).filter(like=segment)
    return part.rename(columns=lambda name: name.removeprefix(f"{segment}_").title())


def read(folder, frame, mapping="", **options):
    frame.to_csv(folder / "walk.csv", index=False)
    (folder / "mapping.toml").write_text(mapping)
    return read_recording(folder / "walk.csv", **options)


def assert_same(recording, frame, within=1e-5):
    """Each channel agrees within a share of its peak, and is missing at the same ticks."""
    expected = frame.drop(columns=["time_s", "speed_ref_mps"], errors="ignore")
    assert recording.channels == tuple(expected)
    peaks = np.maximum(expected.abs().max().to_numpy(), 1)
    np.testing.assert_allclose(recording.values / peaks, expected / peaks, atol=within)
