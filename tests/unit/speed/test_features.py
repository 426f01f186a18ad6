import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

from gaitloop.channels import CHANNELS, imu_channels
from gaitloop.speed.features import FeatureStream, features
from tests.unit.speed.models import noise


@settings(max_examples=25)
@given(seed=st.integers(0, 2**32), mirrored=st.booleans())
def test_neither_mounting_nor_side_changes_what_the_default_recipe_reads(seed, mirrored):
    samples = noise(200, seed=seed)
    moved, sign = samples.copy(), -1 if mirrored else 1
    for imu, rotation in enumerate(Rotation.random(3, seed).as_matrix()):
        acc, gyr = slice(6 * imu, 6 * imu + 3), slice(6 * imu + 3, 6 * imu + 6)
        # A mirror reverses an acceleration, but not a rate of turn, which is a pseudovector.
        moved[:, acc], moved[:, gyr] = sign * samples[:, acc] @ rotation, samples[:, gyr] @ rotation
    before, after = (features("default", CHANNELS, each) for each in (samples, moved))
    np.testing.assert_allclose(after, before, atol=1e-3)


def test_a_sensor_turning_steadily_about_the_vertical_reads_as_worked_out_by_hand():
    samples = np.tile(np.float32([0, 9.81, 0, 0, -2, 0]), (300, 1))
    read = features("default", imu_channels("shank"), samples)[-1]
    np.testing.assert_allclose(read, [9.81, 9.81, 0, 9.81, 2, 2, 4 / 2.3, 2], atol=2e-3)


def test_other_channels_and_an_incomplete_imu_are_read_as_they_are():
    samples = noise(130)[:, 1:]
    read = features("default", CHANNELS[1:], samples)
    np.testing.assert_array_equal(read[:, 16:], np.delete(samples, np.s_[5:17], axis=1))


def test_reading_in_pieces_changes_nothing():
    samples = noise(200)
    stream = FeatureStream("default", CHANNELS, samples)
    pieces = np.concatenate([stream.read(hop) for hop in samples.reshape(-1, 2, 28)])
    np.testing.assert_array_equal(pieces, features("default", CHANNELS, samples))
