"""Both models in PyMC, sampled by nutpie (compiled with Numba) or by PyMC's own NUTS."""

from typing import Any

import numpy as np
import nutpie
import pymc as pm
import pytensor.tensor as pt

from bench.peers.problems import Arrays, Biexponential, Problem
from bench.peers.sampled import DRAWS, WARMUP, Sampled, cpu_clock, own_peak_megabytes


def horseshoe(data: dict[str, Any]) -> Any:
    z = pm.Normal("z", shape=(2, data["P"]))
    local = pm.HalfStudentT("local", nu=2, sigma=1, shape=(2, data["P"]))
    tau = pm.HalfStudentT("tau", nu=2, sigma=data["tau0"], shape=2)
    c2 = pm.InverseGamma("c2", alpha=1, beta=0.1, shape=2)
    scale = tau[:, None] * local
    return z * scale / pt.sqrt(1 + scale**2 / c2[:, None])


def biexponential(data: dict[str, Any]) -> None:
    alpha = pm.Normal("alpha", data["centre"], 2)
    omega = pm.HalfNormal("omega", 2, shape=4)[:, None]
    sigma = pm.HalfNormal("sigma", data["sigma_scale"])
    mean = pt.broadcast_to(alpha[:, None], (4, data["N"]))
    if data["P"]:
        mean = mean[1:3].inc(horseshoe(data) @ data["X"].T)
    noncentred = data["noncentred"][:, None] == 1
    raw = pm.Normal("raw", pt.where(noncentred, 0, mean), pt.where(noncentred, 1, omega))
    theta = pt.where(noncentred, mean + omega * raw, raw)

    patient, t, exact = data["patient"], data["t"], data["exact"]
    m0, pi_r = pt.exp(theta[3]), pt.sigmoid(theta[2])
    curve = (m0 * (1 - pi_r))[patient] * pt.exp((-pt.exp(theta[0]))[patient] * t)
    curve += (m0 * pi_r)[patient] * pt.exp(pt.exp(theta[1])[patient] * t)
    residual = (data["y"] - (pt.log(curve) if data["lognormal"] else curve)) / sigma
    pm.Potential("exact", -0.5 * pt.sum(residual[:exact] ** 2) - exact * pt.log(sigma))
    if exact < data["visits"]:
        pm.Potential("censored", pm.logcdf(pm.Normal.dist(), residual[exact:], warn_rvs=False))


def ou(data: dict[str, Any]) -> None:
    theta = 0.05 + pt.softplus(pm.Normal("a", shape=data["G"]))
    sigma = 0.02 + 0.5 * pt.softplus(pm.Normal("b", shape=data["G"]))
    tau = pm.HalfNormal("tau", 0.3)
    mu_mean = pm.Normal("mu_mean")
    mu_sd = pm.HalfNormal("mu_sd")
    if data["noncentred"]:
        mu = mu_mean + mu_sd * pm.Normal("raw", shape=data["N"])
    else:
        mu = pm.Normal("raw", mu_mean, mu_sd, shape=data["N"])
    decay = pt.exp(-theta[data["group"]] * data["gap"])
    variance = (sigma**2 / (2 * theta))[data["group"]] * (1 - decay**2) + tau**2 + 1e-8
    mean = mu[data["patient"]] * (1 - decay) + data["previous"] * decay
    pm.Normal("value", mean, pt.sqrt(variance), observed=data["value"])


def build(problem: Problem) -> Any:
    with pm.Model() as model:
        (biexponential if isinstance(problem, Biexponential) else ou)(problem.data)
    return model


def collect(trace: Any, start: Arrays, version: str, clock: list[float]) -> Sampled:
    """`clock` holds the times before compiling, before sampling and after it."""
    warmup, steps = (trace[g]["n_steps"].values for g in ("warmup_sample_stats", "sample_stats"))
    return Sampled(
        draws={name: trace.posterior[name].values for name in start},
        version=version,
        compile_seconds=clock[1] - clock[0],
        cpu_seconds=clock[2] - clock[1],
        warmup_share=float(warmup.sum() / (warmup.sum() + steps.sum())),
        gradients_per_draw=float(steps.mean()),
        divergences=int(np.sum(trace.sample_stats["diverging"].values)),
        peak_megabytes=own_peak_megabytes(),
    )


def sample_nutpie(problem: Problem, starts: list[Arrays], seed: int) -> Sampled:
    clock = [cpu_clock()]
    # nutpie takes one start for all chains, and jitters the variables named.
    model = build(problem)
    noise = model["sigma" if isinstance(problem, Biexponential) else "tau"]
    compiled = nutpie.compile_pymc_model(
        model, backend="numba", initial_points=starts[0], jitter_rvs={noise}
    )
    clock.append(cpu_clock())
    trace = nutpie.sample(
        compiled, draws=DRAWS, chains=len(starts), cores=1, seed=seed, progress_bar=False
    )
    return collect(trace, starts[0], nutpie.__version__, [*clock, cpu_clock()])


def sample_pymc(problem: Problem, starts: list[Arrays], seed: int) -> Sampled:
    clock = [cpu_clock()]
    with build(problem):
        _, step = pm.init_nuts(init="adapt_diag", chains=len(starts), initvals=starts)
        clock.append(cpu_clock())
        trace = pm.sample(
            draws=DRAWS,
            tune=WARMUP,
            step=step,
            initvals=starts,
            chains=len(starts),
            cores=1,
            random_seed=seed,
            progressbar=False,
            discard_tuned_samples=False,
            compute_convergence_checks=False,
        )
    return collect(trace, starts[0], pm.__version__, [*clock, cpu_clock()])
