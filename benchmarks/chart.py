"""Draw asyncq's lead over each peer that has a target, from `benchmarks.compare --out`."""

import argparse
import json
from html import escape
from pathlib import Path

WIDTH, LEFT, LONGEST_BAR, ROW = 760, 190, 400, 24

# The chart paints its own background: a page's theme need not be the one that an image sees.
STYLE = """
svg { --paper: #fff; --ink: #1f2328; --met: #0969da; --missed: #bc4c00 }
@media (prefers-color-scheme: dark) {
  svg { --paper: #0d1117; --ink: #e6edf3; --met: #4493f8; --missed: #f0883e }
}
text { font: 13px system-ui, sans-serif; fill: var(--ink) }
.heading { font-weight: 600 }
.paper { fill: var(--paper) }
.met { fill: var(--met) }
.missed { fill: var(--missed) }
line { stroke: var(--ink) }
"""
TITLE = "How many times better asyncq does than each peer"
LEGEND = "The dotted line is level with the peer. The solid mark is the target."


def text(x: float, y: float, words: str, attributes: str = "") -> str:
    return f'<text x="{x:.0f}" y="{y}" {attributes}>{escape(words)}</text>'


def bar(row: dict, y: int, scale: float) -> list[str]:
    ratio, target = row["ratio"], row["target"]
    verdict = "met" if ratio >= target else "missed"
    length, level, goal = round(ratio * scale), round(LEFT + scale), round(LEFT + target * scale)
    note = f"{ratio:.2f}x" + (f", short of {target}x" if verdict == "missed" else "")
    return [
        text(LEFT - 8, y, f"{row['queue']} ({row['store']})", 'text-anchor="end"'),
        f'<rect class="{verdict}" x="{LEFT}" y="{y - 12}" width="{length}" height="15"/>',
        f'<line x1="{level}" x2="{level}" y1="{y - 16}" y2="{y + 8}" stroke-dasharray="2"/>',
        f'<line x1="{goal}" x2="{goal}" y1="{y - 15}" y2="{y + 6}" stroke-width="2"/>',
        text(LEFT + max(ratio, target) * scale + 8, y, note),
    ]


def draw(results: dict) -> str:
    groups = {
        work["title"]: rows
        for work in results["works"].values()
        if (rows := [row for row in work["rows"] if row["ratio"] and row["target"]])
    }
    if not groups:
        raise SystemExit("These results hold no ratios. Measure asyncq and a peer in one run.")
    longest = max(max(row["ratio"], row["target"]) for rows in groups.values() for row in rows)
    parts, y = [text(16, 28, TITLE, 'class="heading"'), text(16, 48, LEGEND)], 48
    for title, rows in groups.items():
        y += ROW + 8
        parts.append(text(16, y, title, 'class="heading"'))
        for row in rows:
            y += ROW
            parts += bar(row, y, LONGEST_BAR / longest)
    size = f'width="{WIDTH}" height="{y + ROW}"'
    head = [
        f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {y + ROW}">',
        f"<title>{TITLE}</title><style>{STYLE}</style>",
        f'<rect class="paper" {size} rx="6"/>',
    ]
    return "\n".join([*head, *parts, "</svg>\n"])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.chart", description=__doc__)
    parser.add_argument("results", type=Path, help="the JSON file to read")
    parser.add_argument("svg", type=Path, help="the file to write")
    options = parser.parse_args()
    options.svg.write_text(draw(json.loads(options.results.read_text())))
