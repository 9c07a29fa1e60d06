"""nadir's two forecasters at its default settings: XGBoost, and a GRU in JAX.

Each takes scaled inputs and targets, with NaN for a missing one, and forecasts `wanted`.
"""

from functools import partial

import jax
import jax.numpy as jnp
import numpy as np
import xgboost

Examples = tuple[np.ndarray, np.ndarray]
Weights = dict[str, jax.Array]
Optimiser = tuple[Weights, Weights, Weights, jax.Array]  # weights, Adam's two moments, steps

BINS = 32
TREES = {
    "tree_method": "hist",
    "max_depth": 2,
    "eta": 0.4,
    "min_child_weight": 20,
    "max_bin": BINS,
    "base_score": 0,
    "nthread": 1,
    "disable_default_eval_metric": True,
}
HIDDEN, BATCH, RATE = 16, 128, 0.02


def best_step(errors: list[float]) -> int:
    """A step is better only if it gains 0.2%."""
    best = 0
    for step, error in enumerate(errors):
        if error < 0.998 * errors[best]:
            best = step
    return best


def boosted_trees(fitted: Examples, held_out: Examples, wanted: np.ndarray) -> np.ndarray:
    # This loop is quicker than xgboost.train with its early-stopping callback.
    varying = np.ptp(fitted[0], axis=0) > 0
    stride = int(np.clip(len(fitted[0]) // (16 * BINS), 1, 16))
    binned = partial(xgboost.QuantileDMatrix, max_bin=BINS, nthread=1)
    sample = binned(fitted[0][::stride, varying])
    forecasts = np.zeros((len(wanted), 2))
    for horizon in range(2):
        rows, held = ~np.isnan(fitted[1][:, horizon]), ~np.isnan(held_out[1][:, horizon])
        training = binned(fitted[0][rows][:, varying], fitted[1][rows, horizon], ref=sample)
        validation = xgboost.DMatrix(held_out[0][held][:, varying], nthread=1)
        targets = held_out[1][held, horizon]
        booster = xgboost.Booster(TREES, [training, validation])
        errors = [targets @ targets]
        while len(errors) <= 300 and len(errors) - 1 - best_step(errors) < 3:
            booster.update(training, len(errors) - 1)
            misses = booster.predict(validation, validate_features=False) - targets
            errors.append(misses @ misses)
        if best := best_step(errors):
            forecasts[:, horizon] = booster.inplace_predict(wanted[:, varying], (0, best))
    return forecasts


@partial(jax.jit, static_argnums=2)
def forward(weights: Weights, inputs: jax.Array, steps: int) -> jax.Array:
    statics = inputs.shape[1] - 2 * steps
    state = jnp.tanh(inputs[:, :statics] @ weights["start"] + weights["start_bias"])
    for step in jnp.split(inputs[:, statics:], steps, axis=1):
        reset, update, candidate = jnp.split(step @ weights["input"] + weights["bias"], 3, axis=1)
        recurrent = jnp.split(state @ weights["state"], 3, axis=1)
        candidate = jnp.tanh(candidate + jax.nn.sigmoid(reset + recurrent[0]) * recurrent[2])
        state = candidate + jax.nn.sigmoid(update + recurrent[1]) * (state - candidate)
    return state @ weights["output"]


@partial(jax.jit, static_argnums=3)
def loss(weights: Weights, inputs: jax.Array, targets: jax.Array, steps: int) -> jax.Array:
    errors = jnp.where(jnp.isnan(targets), 0, forward(weights, inputs, steps) - targets)
    return jnp.sum(errors**2) / 2


@partial(jax.jit, static_argnums=5)
def epoch(
    state: Optimiser,
    inputs: jax.Array,
    targets: jax.Array,
    order: jax.Array,
    count: int,
    steps: int,
) -> tuple[Optimiser, Weights]:
    """A whole epoch is one compiled call. It also gives the mean of the epoch's weights."""

    def batch(index: int, carry: tuple[Optimiser, Weights]) -> tuple[Optimiser, Weights]:
        (weights, mean, square, taken), average = carry
        slope = jax.grad(loss)(weights, inputs[order[index]], targets[order[index]], steps)
        taken += 1
        rate = RATE * jnp.sqrt(1 - 0.999**taken) / (1 - 0.9**taken)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, slope)
        square = jax.tree.map(lambda s, g: 0.999 * s + 0.001 * g * g, square, slope)
        weights = jax.tree.map(
            lambda w, m, s: w - rate * m / (jnp.sqrt(s) + 1e-8), weights, mean, square
        )
        average = jax.tree.map(lambda a, w: a + (w - a) / (index + 1), average, weights)
        return (weights, mean, square, taken), average

    return jax.lax.fori_loop(0, count, batch, (state, state[0]))


def padded(array: np.ndarray, fill: float) -> jax.Array:
    """To a power of two with a row to spare, so that JAX compiles for few shapes."""
    extra = max(2 ** len(array).bit_length(), BATCH) - len(array)
    return jnp.asarray(np.pad(array, [(0, extra), (0, 0)], constant_values=fill), jnp.float32)


def recurrent_network(
    fitted: Examples, held_out: Examples, wanted: np.ndarray, steps: int, rng: np.random.Generator
) -> np.ndarray:
    shapes = {
        "start": (wanted.shape[1] - 2 * steps, HIDDEN),
        "start_bias": (HIDDEN,),
        "input": (2, 3 * HIDDEN),
        "bias": (3 * HIDDEN,),
        "state": (HIDDEN, 3 * HIDDEN),
    }
    first = {name: rng.uniform(-1, 1, shape) / HIDDEN**0.5 for name, shape in shapes.items()}
    first["output"] = np.zeros((HIDDEN, 2))
    weights = {name: jnp.asarray(value, jnp.float32) for name, value in first.items()}
    zeros = jax.tree.map(jnp.zeros_like, weights)
    state = (weights, zeros, zeros, jnp.zeros((), jnp.float32))
    inputs, targets = padded(fitted[0], 0), padded(fitted[1], np.nan)
    validation = padded(held_out[0], 0), padded(held_out[1], np.nan)
    rows = len(fitted[0])
    tried, errors = [weights], [float(loss(weights, *validation, steps))]
    while len(errors) <= 100 and len(errors) - 1 - best_step(errors) < 2:
        order = np.full(len(inputs), rows, np.int32)
        order[:rows] = rng.permutation(rows)
        count = -(-rows // BATCH)
        state, average = epoch(state, inputs, targets, order.reshape(-1, BATCH), count, steps)
        tried.append(average)
        errors.append(float(loss(average, *validation, steps)))
    return np.asarray(forward(tried[best_step(errors)], padded(wanted, 0), steps))[: len(wanted)]
