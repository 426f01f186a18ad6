"""Fitting the response model to strides walked by simulated wearers."""

import math
from dataclasses import replace

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from gaitloop.legs.simulated.body import Body
from gaitloop.tuning.features import Array
from gaitloop.tuning.response import LEAST_NOISE_SD, ResponseModel, network_inputs

HIDDEN_UNITS = 96
BATCH_STRIDES = 256
LEARNING_RATE = 8e-3
WEIGHT_DECAY = 0.1
STUDENT_DEGREES = 5.0
FEATURE_SCALE = 4.0
UPSET_MISS = 4.0
"""A stride that misses the fit by this many degrees or percent counts as upset."""
CORRELATION_SHRINKAGE = 0.15
"""The durations sum to 100, so their raw correlation matrix is singular."""


def traits_of(body: Body) -> list[float]:
    turn = 2 * math.pi * 2 * body.thigh_harmonic_phase
    return [
        body.height_m,
        body.mass_kg,
        body.amplitude,
        body.cadence,
        body.thigh_offset_deg,
        body.thigh_harmonic_deg * math.cos(turn),
        body.thigh_harmonic_deg * math.sin(turn),
        math.log(body.residual_hip_gain),
        body.stride_growth,
        body.swing_asymmetry,
        body.step_delay,
        body.pelvis_roll,
        body.pelvis_yaw,
    ]


def fit_response(strides: Array, steps: int) -> ResponseModel:
    """From the rows of `survey`. A stumble's features are NaN."""
    features, settings, previous, grounds, traits = np.split(strides, [8, 20, 32, 34], axis=1)
    inputs = network_inputs(settings, previous, traits, grounds)
    centre = inputs.mean(axis=0)
    spread = np.where(np.ptp(inputs, axis=0) > 0, inputs.std(axis=0), np.inf)
    feature_centre = np.nanmedian(features, axis=0)
    layers = _train((inputs - centre) / spread, features - feature_centre, steps)
    (first, first_bias), second, (output, output_bias) = layers

    # The scaling is folded into the outer layers, so that the model takes and gives plain units.
    scale = np.repeat([FEATURE_SCALE, 1.0], [8, 9])
    model = ResponseModel(
        first / spread[:, None],
        first_bias - centre / spread @ first,
        *second,
        output * scale,
        output_bias * scale + np.pad(feature_centre, (0, 9)),
        trait_mean=traits.mean(axis=0),
        trait_covariance=np.cov(traits.T),
        noise_correlation=np.eye(8),
        cost_weights=np.ones((4, 2)),
    )
    response = model.predict(inputs)
    misses = features - response.features
    usual = (misses / response.noise_sd)[(np.abs(misses) < UPSET_MISS).all(axis=1)]
    shrunk = np.eye(8) + (1 - CORRELATION_SHRINKAGE) * (np.corrcoef(usual.T) - np.eye(8))
    return replace(model, noise_correlation=shrunk)


def _loss(outputs: torch.Tensor, features: torch.Tensor) -> torch.Tensor:
    """Student's t for the features, since it forgives the odd upset stride."""
    mean, noise, upset_log_odds = outputs.split(8, dim=1)
    stumbled = features[:, :1].isnan()
    miss = features.nan_to_num() - FEATURE_SCALE * mean
    scale = math.sqrt(1 - 2 / STUDENT_DEGREES) * (LEAST_NOISE_SD + functional.softplus(noise))
    tail = (STUDENT_DEGREES + 1) / 2 * torch.log1p((miss / scale) ** 2 / STUDENT_DEGREES)
    upset = stumbled | (miss.abs() > UPSET_MISS).any(dim=1, keepdim=True)
    warning = functional.binary_cross_entropy_with_logits(upset_log_odds, upset.float())
    return ((scale.log() + tail) * ~stumbled).mean() + warning


def _train(inputs: Array, features: Array, steps: int) -> list[tuple[Array, Array]]:
    torch.manual_seed(0)
    sizes = inputs.shape[1], HIDDEN_UNITS, HIDDEN_UNITS, 17
    layers = list(map(nn.Linear, sizes, sizes[1:]))
    network = nn.Sequential(layers[0], nn.SiLU(), layers[1], nn.SiLU(), layers[2])
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=WEIGHT_DECAY, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimiser, LEARNING_RATE, total_steps=steps)
    given, wanted = torch.tensor(inputs).float(), torch.tensor(features).float()
    for _ in range(steps):
        batch = torch.randint(len(given), (BATCH_STRIDES,))
        optimiser.zero_grad()
        _loss(network(given[batch]), wanted[batch]).backward()
        optimiser.step()
        schedule.step()
    return [
        (layer.weight.detach().double().numpy().T, layer.bias.detach().double().numpy())
        for layer in layers
    ]
