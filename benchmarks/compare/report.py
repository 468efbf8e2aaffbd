"""From samples to medians and ratios, and from those to Markdown."""

from statistics import median

from benchmarks.compare.plan import CONTENDERS, Work, rival
from benchmarks.timing import show


def summarize(work: Work, samples: dict[str, list[float]], errors: dict[str, str]) -> dict:
    """A ratio above 1 means that asyncq is ahead, whether more or less is better."""
    medians = {name: median(values) for name, values in samples.items() if name not in errors}
    rows = []
    for name, values in samples.items():
        ours, ratio = rival(name), None
        if name != ours and name in medians and ours in medians:
            ratio = medians[ours] / medians[name]
            if not work.unit.endswith("/s"):
                ratio = 1 / ratio
        rows.append(
            {
                "queue": name,
                "store": CONTENDERS[name].store,
                "samples": values,
                "median": medians.get(name),
                "ratio": ratio,
                "target": work.targets.get(name),
                "error": errors.get(name),
            }
        )
    return {"title": work.title, "unit": work.unit, "rows": rows}


def table(summary: dict) -> str:
    lines = [
        f"### {summary['title']} ({summary['unit']})\n",
        "| queue | store | median | lowest to highest | asyncq's lead | target |",
        "|---|---|--:|--:|--:|---|",
    ]
    for row in summary["rows"]:
        lines.append(f"| {' | '.join([row['queue'], row['store'], *_figures(row)])} |")
    return "\n".join(lines) + "\n"


def _figures(row: dict) -> list[str]:
    if row["error"]:
        return ["failed", "", "", ""]
    ratio, target = row["ratio"], row["target"]
    verdict = "not judged" if ratio is None else "met" if ratio >= (target or 0) else "MISSED"
    return [
        show(row["median"]),
        f"{show(min(row['samples']))} to {show(max(row['samples']))}",
        f"{ratio:.2f}x" if ratio else "",
        f"{target}x, {verdict}" if target else "",
    ]
