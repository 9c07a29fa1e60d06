"""Both models in NumPyro, in float32, each chain one compiled scan."""

from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
from jax.scipy.special import log_ndtr
from numpyro.infer import NUTS, init_to_value
from numpyro.infer.util import unconstrain_fn

from bench.peers.problems import Arrays, Biexponential, Problem
from bench.peers.sampled import DRAWS, WARMUP, Sampled, cpu_clock, own_peak_megabytes


def half_student_t(scale: float, shape: list[int]) -> Any:
    return dist.FoldedDistribution(dist.StudentT(2.0, 0.0, scale)).expand(shape)


def horseshoe(data: dict[str, Any]) -> Any:
    z = numpyro.sample("z", dist.Normal().expand([2, data["P"]]))
    local = numpyro.sample("local", half_student_t(1.0, [2, data["P"]]))
    tau = numpyro.sample("tau", half_student_t(data["tau0"], [2]))
    c2 = numpyro.sample("c2", dist.InverseGamma(1.0, 0.1).expand([2]))
    scale = tau[:, None] * local
    return z * scale * jax.lax.rsqrt(1 + scale**2 / c2[:, None])


def biexponential(data: dict[str, Any]) -> None:
    alpha = numpyro.sample("alpha", dist.Normal(data["centre"], 2.0))
    omega = numpyro.sample("omega", dist.HalfNormal(2.0).expand([4]))[:, None]
    sigma = numpyro.sample("sigma", dist.HalfNormal(data["sigma_scale"]))
    mean = jnp.broadcast_to(alpha[:, None], (4, data["N"]))
    if data["P"]:
        mean = mean.at[1:3].add(horseshoe(data) @ data["X"].T)
    noncentred = data["noncentred"][:, None] == 1
    prior = dist.Normal(jnp.where(noncentred, 0.0, mean), jnp.where(noncentred, 1.0, omega))
    raw = numpyro.sample("raw", prior)
    theta = jnp.where(noncentred, mean + omega * raw, raw)

    # Everything that can be is worked out per patient, before one gather to the visits.
    m0, pi_r = jnp.exp(theta[3]), jax.nn.sigmoid(theta[2])
    terms = jnp.stack([-jnp.exp(theta[0]), jnp.exp(theta[1]), m0 * (1 - pi_r), m0 * pi_r], axis=1)
    rho_s, rho_r, sensitive, resistant = terms[data["patient"]].T
    curve = sensitive * jnp.exp(rho_s * data["t"]) + resistant * jnp.exp(rho_r * data["t"])
    residual = (data["y"] - (jnp.log(curve) if data["lognormal"] else curve)) / sigma
    exact = data["exact"]
    numpyro.factor("exact", -0.5 * jnp.sum(residual[:exact] ** 2) - exact * jnp.log(sigma))
    numpyro.factor("censored", jnp.sum(log_ndtr(residual[exact:])))


def ou(data: dict[str, Any]) -> None:
    theta = 0.05 + jax.nn.softplus(numpyro.sample("a", dist.Normal().expand([data["G"]])))
    sigma = 0.02 + 0.5 * jax.nn.softplus(numpyro.sample("b", dist.Normal().expand([data["G"]])))
    tau = numpyro.sample("tau", dist.HalfNormal(0.3))
    mu_mean = numpyro.sample("mu_mean", dist.Normal())
    mu_sd = numpyro.sample("mu_sd", dist.HalfNormal())
    if data["noncentred"]:
        mu = mu_mean + mu_sd * numpyro.sample("raw", dist.Normal().expand([data["N"]]))
    else:
        mu = numpyro.sample("raw", dist.Normal(mu_mean, mu_sd).expand([data["N"]]))
    decay = jnp.exp(-theta[data["group"]] * data["gap"])
    variance = (sigma**2 / (2 * theta))[data["group"]] * (1 - decay**2) + tau**2 + 1e-8
    mean = mu[data["patient"]] * (1 - decay) + data["previous"] * decay
    numpyro.sample("value", dist.Normal(mean, jnp.sqrt(variance)), obs=data["value"])


def sample(
    problem: Problem,
    starts: list[Arrays],
    seed: int,
    vectorised: bool = False,
    clock: Callable[[], float] = cpu_clock,
) -> Sampled:
    """Chains run one after another, which is the faster on a CPU, or all in one vectorised scan."""
    begun = clock()
    numpyro.enable_validation(False)
    model = partial(biexponential if isinstance(problem, Biexponential) else ou, problem.data)
    kernel = NUTS(model, init_strategy=init_to_value(values=starts[0]))
    keys = jax.random.split(jax.random.key(seed), len(starts))
    unconstrain = partial(unconstrain_fn, model, (), {})
    if vectorised:
        together = jax.tree.map(lambda *values: np.stack(values), *starts)
        states = [kernel.init(keys, WARMUP, jax.vmap(unconstrain)(together), (), {})]
    else:
        pairs = zip(keys, map(unconstrain, starts), strict=True)
        states = [kernel.init(key, WARMUP, start, (), {}) for key, start in pairs]

    def step(state: Any, _: None) -> tuple[Any, Any]:
        state = kernel.sample(state, (), {})
        return state, (state.z, state.num_steps, state.diverging)

    # Warm-up is as long as sampling, so one compiled scan serves both.
    scan = jax.jit(lambda state: jax.lax.scan(step, state, length=DRAWS)).lower(states[0]).compile()
    compiled = clock()
    states = jax.block_until_ready([scan(state)[0] for state in states])
    warmed = clock()
    chains = jax.block_until_ready([scan(state)[1] for state in states])
    ended = clock()
    peak = own_peak_megabytes()

    unconstrained, steps, diverging = jax.tree.map(
        lambda *chain: np.swapaxes(chain[0], 0, 1) if vectorised else np.stack(chain), *chains
    )
    draws = jax.vmap(jax.vmap(kernel.postprocess_fn((), {})))(unconstrained)
    return Sampled(
        draws={name: np.asarray(values, dtype=float) for name, values in draws.items()},
        version=numpyro.__version__,
        compile_seconds=compiled - begun,
        cpu_seconds=ended - compiled,
        warmup_share=(warmed - compiled) / (ended - compiled),
        gradients_per_draw=float(steps.mean()),
        divergences=int(diverging.sum()),
        peak_megabytes=peak,
    )
