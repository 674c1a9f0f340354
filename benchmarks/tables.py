"""Stores the measured rows, and writes them into the manual as tables and a chart.

A table goes between the lines `<!-- table: NAME -->` and `<!-- end -->`. To write the stored rows again without
measuring, run `python -m benchmarks.tables`.
"""

import itertools
import json
import re
from pathlib import Path
from typing import Any

Row = dict[str, Any]  # "case", "contender", "seconds", and further columns under their titles
Results = dict[str, Any]

ROOT = Path(__file__).parents[1]
RESULTS = ROOT / "benchmarks" / "results.json"
_SLOT = re.compile(r"(<!-- table: ([\w-]+) -->\n).*?(<!-- end -->)", re.DOTALL)
_MEAN = "Mean of 5 scores"
_README_SCORES = (_MEAN, "Self-retrieval")
_NUMBER = re.compile(r"[-\d.,]*( ?(x|%|s|ms|µs))?")


def load() -> Results:
    """Return the stored results."""
    return json.loads(RESULTS.read_text("utf-8"))


def store(processor: str, table: str, row: Row) -> None:
    """Add a row, or replace its earlier measurement. A table never mixes processors: on a new one, it starts empty."""
    results = load()
    if results["processors"].get(table) != processor:
        results["processors"][table], results["tables"][table] = processor, []
    rows = {(each["case"], each["contender"]): each for each in [*results["tables"].get(table, []), row]}
    results["tables"][table] = list(rows.values())
    RESULTS.write_text(json.dumps(results, indent=1, ensure_ascii=False) + "\n", "utf-8")


def markdown(rows: list[Row]) -> str:
    """Return a table in which speed is relative to the first contender of each case."""
    lines = []
    for case, group in _by("case", rows).items():
        for row in group:
            line = {"Case": case if row is group[0] else "", "Contender": row["contender"]}
            if row["seconds"]:
                line["Time"] = _duration(row["seconds"])
                if row is not group[0] and group[0]["seconds"]:
                    line["Speed"] = _ratio(group[0]["seconds"] / row["seconds"])
            lines.append(line | {title: _cell(value) for title, value in row.items() if not title.islower()})
    if len({row["contender"] for row in rows}) == 1:
        lines = [{title: cell for title, cell in line.items() if title != "Contender"} for line in lines]
    return _grid(lines)


def side_by_side(rows: list[Row]) -> str:
    """Return a table of two contenders, with one line for each case. A cell holds the peer's figure, then ours."""
    lines = []
    for case, (peer, ours) in _by("case", rows).items():
        line = {"Case": case}
        if peer["seconds"]:
            line |= {each["contender"]: _duration(each["seconds"]) for each in (peer, ours)}
            line["Speed"] = f"**{_ratio(peer['seconds'] / ours['seconds'])}**"
        for title in itertools.filterfalse(str.islower, ours):
            line[title] = f"{_cell(peer[title])} / {_cell(ours[title]).split(' ')[-1]}"  # a score is named only once
        lines.append(line)
    return _grid(lines)


def table(results: Results, name: str) -> str:
    """Return the Markdown for one slot of the manual. It names its processor, if that is not the headline's."""
    if name == "readme":
        return side_by_side(_readme_rows(results))
    rows, processor = results["tables"][name], results["processors"][name]
    contenders = {tuple(row["contender"] for row in group) for group in _by("case", rows).values()}
    is_duel = len(contenders) == 1 and len(contenders.pop()) == 2
    text = (_times_to_match if name == "curve" else side_by_side if is_duel else markdown)(rows)
    if name == "headline" or processor != results["processors"]["headline"]:
        text += f"\nThe processor is {processor}, with two cores.\n"
    return text


def filled(page: str, results: Results) -> str:
    """Return the text of a page, with every table written anew."""
    return _SLOT.sub(lambda slot: f"{slot[1]}\n{table(results, slot[2])}\n{slot[3]}", page)


def draw_curves(results: Results, path: Path) -> None:
    """Draw each contender's quality against its time, as the epochs grow."""
    from matplotlib.figure import Figure

    figure = Figure((7, 4), dpi=120, layout="constrained")
    axes = figure.subplots()
    lines = _by("contender", results["tables"]["curve"])
    for (name, rows), colour in zip(lines.items(), ("#b0b7bf", "#5f6871", "#1f6fb2"), strict=True):
        axes.plot(*([row[key] for row in rows] for key in ("seconds", _MEAN)), "o-", color=colour, label=name)
    axes.set(xscale="log", xlabel="Seconds", ylabel=_MEAN, title=f"Two cores of {results['processors']['curve']}")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(loc="lower right", frameon=False)
    figure.savefig(path)


def _readme_rows(results: Results) -> list[Row]:
    """Return the rows for the least and the most text, with the default objective, and with one score each."""
    small = [row for row in results["tables"]["little-text"] if re.fullmatch(r"1M tokens: [^`]*", row["case"])]
    large = [row | {"case": f"19M tokens: {row['case']}"} for row in results["tables"]["headline"]]
    return [{key: row[key] for key in row if key.islower() or key in _README_SCORES} for row in small + large]


def _times_to_match(rows: list[Row]) -> str:
    """Return the best point of each of gensim's lines, beside our quickest run that scores as well."""
    *theirs, ours = _by("contender", rows).values()
    lines = []
    for best in (max(line, key=lambda row: row[_MEAN]) for line in theirs):
        match = next((row for row in ours if row[_MEAN] >= best[_MEAN]), ours[-1])
        lines += [
            row | {"case": best["contender"], "contender": f"{name}, {row['case']}"}
            for name, row in (("gensim", best), ("w2vlite", match))
        ]
    return markdown(lines)


def _by(key: str, rows: list[Row]) -> dict[str, list[Row]]:
    return {row[key]: [each for each in rows if each[key] == row[key]] for row in rows}


def _ratio(value: float) -> str:
    return f"{value:.2f}x" if value < 2 else f"{value:.1f}x"


def _duration(seconds: float) -> str:
    unit, scale = ("s", 1) if seconds >= 0.1 else ("ms", 1e3) if seconds >= 1e-4 else ("µs", 1e6)
    value = seconds * scale
    return f"{value:,.{0 if value >= 100 else 1 if value >= 10 else 2}f} {unit}"


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return f"{value:.3f}"
    return f"{value:,}" if isinstance(value, int) else value or ""


def _grid(lines: list[dict[str, str]]) -> str:
    titles = list(dict.fromkeys(itertools.chain.from_iterable(sorted(lines, key=lambda line: "Speed" not in line))))
    cells = [[line.get(title, "") for title in titles] for line in lines]
    columns = zip(*cells, strict=True)
    rule = ["--:" if all(_NUMBER.fullmatch(cell.strip("*")) for cell in column) else "---" for column in columns]
    return "".join(f"| {' | '.join(line)} |\n" for line in [titles, rule, *cells])


if __name__ == "__main__":
    stored = load()
    for each_path in [ROOT / "README.md", *ROOT.glob("docs/*.md")]:
        each_path.write_text(filled(each_path.read_text("utf-8"), stored), "utf-8")
    draw_curves(stored, ROOT / "docs" / "quality.png")
