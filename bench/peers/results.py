"""The comparison as Markdown tables and an SVG chart."""

from collections import defaultdict
from dataclasses import dataclass, field
from pathlib import Path

from matplotlib import rc_context
from matplotlib.figure import Figure

from bench.measure import figure, markdown_table
from bench.peers.runs import RATES, Run


@dataclass
class Comparison:
    """Only runs whose posterior agrees are in `peers` and `nadir`; `notes` has the rest."""

    case: str
    peers: list[Run] = field(default_factory=list)
    nadir: list[Run] = field(default_factory=list)
    notes: defaultdict[str, list[str]] = field(default_factory=lambda: defaultdict(list))

    def best_of_each_peer(self) -> list[Run]:
        ranked = sorted(self.peers, key=lambda run: run.rate("bulk", "all"))
        best = {run.program: run for run in ranked}
        return [run for run in ranked if run is best[run.program]]

    def best_peer(self, scope: str) -> Run:
        return max(self.peers, key=lambda run: run.rate("bulk", scope))

    def lead(self, run: Run, scope: str) -> float:
        return run.rate("bulk", scope) / self.best_peer(scope).rate("bulk", scope)


def row(run: Run) -> list[str]:
    return [
        run.program,
        run.variant,
        str(run.seeds),
        *(figure(run.rate(*rate)) for rate in RATES),
        figure(run.cpu_seconds),
        f"{run.compile_seconds:.0f}",
        figure(run.seconds_to_converge),
        f"{run.summary['r_hat'].max():.3f}",
        f"{run.peak_megabytes:.0f}",
    ]


def headline(comparisons: list[Comparison]) -> str:
    rows = []
    for comparison in comparisons:
        own = next((run for run in comparison.nadir if run.variant == "simd"), None)
        if own and comparison.peers:
            cells = [comparison.case]
            for scope in ("shared", "all"):
                best = comparison.best_peer(scope)
                peer = f"{figure(best.rate('bulk', scope))} ({best.program.split()[0]})"
                lead = f"**{figure(comparison.lead(own, scope))}**"
                cells += [figure(own.rate("bulk", scope)), peer, lead]
            rows.append(cells)
    header = ["Bulk ESS per CPU second", "nadir, shared", "Best peer", "Ratio"]
    return markdown_table([*header, "nadir, all", "Best peer", "Ratio"], rows)


def markdown(comparisons: list[Comparison]) -> str:
    header = [
        "Program",
        "Variant",
        "Seeds",
        *(f"{kind.capitalize()} ESS/s, {scope}" for kind, scope in RATES),
        "CPU s",
        "Compile s",
        "Converged in s",
        "Largest R-hat",
        "Peak MB",
    ]
    parts = [headline(comparisons)]
    for comparison in comparisons:
        peers = sorted(comparison.peers, key=lambda run: -run.rate("bulk", "all"))
        parts.append(f"### {comparison.case}\n")
        parts.append(markdown_table(header, map(row, comparison.nadir + peers)))
        notes = comparison.notes.items()
        parts.append("".join(f"- {', '.join(runs)}: {cause}.\n" for cause, runs in notes))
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
    with rc_context({"svg.fonttype": "none", "svg.hashsalt": "nadir"}):
        chart.savefig(file, metadata={"Date": None})
