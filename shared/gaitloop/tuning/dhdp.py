"""Direct heuristic dynamic programming: an actor and a critic for each phase (Liu et al., II-C).

As printed, the critic has no biases, so it is an odd function and cannot represent a quadratic
cost. The repairs: critic biases, a semi-gradient error, a penalty on the action, an actor that
minimises Q, and recorded strides replayed beside their mirror images. Arrays lead with the phase,
so the four learners run side by side and never share a value.
"""

from dataclasses import dataclass

import numpy as np

from gaitloop.tuning.features import Array, phi
from gaitloop.tuning.tuner import Tuner

HIDDEN_UNITS = 6
STATE_SCALE = 4.0
ACTION_SCALE = 0.15
ACTION_PENALTY = 0.4
DISCOUNT = 0.8
CRITIC_RATE = 0.01
ACTOR_RATE = 0.001
REPLAY_EPOCHS = 20
REPLAY_BATCH = 16


@dataclass(frozen=True)
class Transitions:
    """Each is phases x strides x values, in the networks' units."""

    states: Array
    actions: Array
    next_states: Array

    @classmethod
    def of(cls, errors: Array, steps: Array, next_errors: Array) -> "Transitions":
        """From each stride's errors, the change of setting that followed, and the errors then."""
        scaled = errors / STATE_SCALE, steps / ACTION_SCALE, next_errors / STATE_SCALE
        return cls(*(values.swapaxes(0, 1) for values in scaled))


@dataclass
class Policy:
    """A 2-6-3 actor and a 5-6-1 critic for each phase, and the cost that they minimise."""

    cost_weights: Array
    actor_hidden: Array
    actor_output: Array
    critic_hidden: Array
    critic_hidden_bias: Array
    critic_output: Array
    critic_output_bias: Array

    @classmethod
    def random(cls, cost_weights: Array, rng: np.random.Generator) -> "Policy":
        units = HIDDEN_UNITS
        shapes = (2, units), (units, 3), (5, units), (1, units), (units, 1), (1, 1)
        # The critic's hidden units start wide, where tanh bends: a cost is nothing but bend.
        spreads = 0.3, 0.3, 1.0, 1.0, 0.3, 0.3
        layers = zip(shapes, spreads, strict=True)
        return cls(cost_weights, *(rng.uniform(-size, size, (4, *shape)) for shape, size in layers))

    def actor(self, states: Array) -> tuple[Array, Array]:
        """The actions (eq. 13), and the hidden layer."""
        hidden = np.tanh(states @ self.actor_hidden)
        return np.tanh(hidden @ self.actor_output), hidden

    def critic(self, states: Array, actions: Array) -> tuple[Array, Array]:
        """Q, the discounted cost-to-go of eq. 7 and 8, as eq. 11 has it; and the hidden layer."""
        inputs = np.concatenate((states, actions), axis=2)
        hidden = np.tanh(inputs @ self.critic_hidden + self.critic_hidden_bias)
        return hidden @ self.critic_output + self.critic_output_bias, hidden

    def cost(self, states: Array) -> Array:
        """R(s) = omega . phi(s) = s'Hs (eq. 5 and 6)."""
        return phi(states) @ self.cost_weights[..., None]

    def learn(self, states: Array, actions: Array, next_states: Array) -> None:
        self._train_critic(states, actions, next_states)
        self._train_actor(states)

    def replay(self, recorded: Transitions, rng: np.random.Generator) -> None:
        """Near the target the knee is linear, so a stride's mirror image is as good as another."""
        parts = recorded.states, recorded.actions, recorded.next_states
        mirrored = [np.concatenate((part, -part), axis=1) for part in parts]
        count = mirrored[0].shape[1]
        for _ in range(REPLAY_EPOCHS):
            order = rng.permutation(count)
            shuffled = [part[:, order] for part in mirrored]
            for start in range(0, count, REPLAY_BATCH):
                self.learn(*(part[:, start : start + REPLAY_BATCH] for part in shuffled))

    def _train_critic(self, states: Array, actions: Array, next_states: Array) -> None:
        """One step down the square of the Bellman error (eq. 9 and 12)."""
        value, hidden = self.critic(states, actions)
        next_value, _ = self.critic(next_states, self.actor(next_states)[0])
        error = CRITIC_RATE * (value - self.cost(states) - DISCOUNT * next_value)
        hidden_error = error * self._value_slope(hidden)
        self.critic_output -= hidden.swapaxes(1, 2) @ error
        self.critic_output_bias -= error.sum(axis=1, keepdims=True)
        self.critic_hidden[:, :2] -= states.swapaxes(1, 2) @ hidden_error
        self.critic_hidden[:, 2:] -= actions.swapaxes(1, 2) @ hidden_error
        self.critic_hidden_bias -= hidden_error.sum(axis=1, keepdims=True)

    def _train_actor(self, states: Array) -> None:
        """One step down Q (eq. 10 and 14) plus the penalty on the action."""
        actions, hidden = self.actor(states)
        _, critic_hidden = self.critic(states, actions)
        action_slope = self._value_slope(critic_hidden) @ self.critic_hidden[:, 2:].swapaxes(1, 2)
        error = ACTOR_RATE * (action_slope + 2 * ACTION_PENALTY * actions) * (1 - actions**2)
        hidden_error = error @ self.actor_output.swapaxes(1, 2) * (1 - hidden**2)
        self.actor_output -= hidden.swapaxes(1, 2) @ error
        self.actor_hidden -= states.swapaxes(1, 2) @ hidden_error

    def _value_slope(self, hidden: Array) -> Array:
        """The slope of Q in each of the critic's hidden sums."""
        return self.critic_output.swapaxes(1, 2) * (1 - hidden**2)


class DhdpTuner(Tuner):
    """Follows a policy. With `learning`, it also improves that policy, in place."""

    def __init__(self, policy: Policy, learning: bool) -> None:
        self._policy = policy
        self._learning = learning
        self._last: tuple[Array, Array] | None = None

    def next_setting(self, setting: Array, errors: Array) -> Array:
        """The action is a change of stiffness, damping and equilibrium (eq. 3)."""
        states = errors[:, None] / STATE_SCALE
        if self._learning and self._last:
            self._policy.learn(*self._last, states)
        actions, _ = self._policy.actor(states)
        self._last = states, actions
        return setting + ACTION_SCALE * actions[:, 0]

    def note_reset(self) -> None:
        self._last = None
