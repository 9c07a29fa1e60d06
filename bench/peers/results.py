"""The comparison as Markdown tables and an SVG chart."""

from dataclasses import dataclass, field
from pathlib import Path

from matplotlib.figure import Figure

from bench.measure import figure, markdown_table
from bench.peers.runs import Run

RATES = [("bulk", "shared"), ("bulk", "all"), ("tail", "shared"), ("tail", "all")]


@dataclass
class Comparison:
    """Only runs whose posterior agrees are in `peers` and `nadir`; `notes` has the rest."""

    case: str
    peers: list[Run] = field(default_factory=list)
    nadir: list[Run] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def best_of_each_peer(self) -> list[Run]:
        ranked = sorted(self.peers, key=lambda run: run.rate("bulk", "all"))
        return list({run.program: run for run in ranked}.values())

    def lead(self, run: Run, scope: str) -> float:
        return run.rate("bulk", scope) / max(peer.rate("bulk", scope) for peer in self.peers)


def row(comparison: Comparison, run: Run) -> list[str]:
    leads = [
        figure(comparison.lead(run, scope)) if comparison.peers else ""
        for scope in ("shared", "all")
    ]
    return [
        run.program,
        run.variant,
        *(figure(run.rate(*rate)) for rate in RATES),
        " / ".join(leads),
        figure(run.cpu_seconds),
        f"{run.compile_seconds:.0f}",
        figure(run.seconds_to_converge),
        f"{run.summary['r_hat'].max():.3f}",
        f"{run.peak_megabytes:.0f}",
    ]


def markdown(comparisons: list[Comparison]) -> str:
    header = [
        "Program",
        "Variant",
        *(f"{kind.capitalize()}, {scope}" for kind, scope in RATES),
        "Bulk over best peer's, shared / all",
        "CPU s",
        "Compile s",
        "Converged in s",
        "Largest R-hat",
        "Peak MB",
    ]
    parts = [
        "Smallest ESS per CPU second, among the shared parameters and among all variables. "
        "nadir is timed as a whole command, and its time to converge is wall time. A peer is "
        "timed over warm-up and draws alone, and its time to converge is scaled from its ESS.\n"
    ]
    for comparison in comparisons:
        peers = sorted(comparison.peers, key=lambda run: -run.rate("bulk", "all"))
        parts.append(f"## {comparison.case}\n")
        parts.append(markdown_table(header, (row(comparison, r) for r in comparison.nadir + peers)))
        parts.append("".join(f"- {note}\n" for note in comparison.notes))
    return "\n".join(parts)


def save_chart(comparisons: list[Comparison], file: Path) -> None:
    shown = [(c.case, c.best_of_each_peer() + c.nadir) for c in comparisons if c.peers or c.nadir]
    heights = [len(runs) + 1 for _, runs in shown]
    chart = Figure(figsize=(8, 0.6 + 0.24 * sum(heights)), layout="constrained")
    panels = chart.subplots(len(shown), sharex=True, squeeze=False, height_ratios=heights)[:, 0]
    for panel, (case, runs) in zip(panels, shown, strict=True):
        labels = [f"{run.program}, {run.variant.split(',')[0]}" for run in runs]
        colours = ["#0072b2" if run.program == "nadir" else "#e69f00" for run in runs]
        for scope, faces, label in [
            ("all", colours, "worst variable of all"),
            ("shared", "none", "worst shared parameter"),
        ]:
            rates = [run.rate("bulk", scope) for run in runs]
            panel.scatter(rates, labels, facecolors=faces, edgecolors=colours, label=label)
        panel.set(xscale="log", ylim=(-0.6, len(runs) - 0.4))
        panel.set_title(case, loc="left", fontsize="medium", fontweight="bold")
        panel.grid(color="#e5e5e5")
        panel.set_axisbelow(True)
    panels[-1].set_xlabel("Bulk effective samples per CPU second")
    chart.legend(*panels[0].get_legend_handles_labels(), loc="outside upper right", ncols=2)
    chart.savefig(file, metadata={"Date": None})
