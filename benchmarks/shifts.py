"""How often shifts are found where they are, and reported where there are none.

    python -m benchmarks.shifts DATA/checks/first_person_sentiment.csv

The table needs the columns `text` and `label` (negative or positive), and no model may have trained on it.
"""

import argparse
from pathlib import Path

import numpy as np

from hypersinh import Analyser
from hypersinh.readers.tables import open_table
from hypersinh.results import TextResult
from hypersinh.timeline.results import Passage, Shift
from hypersinh.timeline.shifts import find_shifts

SERIES, LENGTH = 500, 30
MIDDLE = range(10, 21)
WITHIN = 2

Read = tuple[str, TextResult]


def read_texts(path: Path) -> dict[str, list[Read]]:
    """Each text is read once: a reading does not depend on the entries around it."""
    with open_table(path, ["text", "label"]) as table:
        text, label = table.index("text"), table.index("label")
        labels = {row.cells[text]: row.cells[label] for row in table.rows}
    sides: dict[str, list[Read]] = {"negative": [], "positive": []}
    for words, result in zip(
        labels, Analyser(max_batch_items=10**6).texts(list(labels), ["sentiment"]).results, strict=True
    ):
        if isinstance(result, TextResult) and labels[words] in sides:
            sides[labels[words]].append((words, result))
    return sides


def shifts_in(series: list[Read]) -> list[Shift]:
    return find_shifts(
        [Passage(**vars(read), index=row, text=text, counted=True) for row, (text, read) in enumerate(series)]
    )


def measure(sides: dict[str, list[Read]], negative_shares: tuple[float, float] | None) -> dict[str, float]:
    """With no shares, each series switches wholly from a random side to the other."""
    random, outcomes = np.random.default_rng(0), []
    for _ in range(SERIES):
        before, after = negative_shares or random.permutation([0, 1])
        change, direction = random.choice(MIDDLE), "negative" if after > before else "positive"
        drawn = {side: iter(random.choice(len(texts), LENGTH, replace=False)) for side, texts in sides.items()}
        negative = random.random(LENGTH) < np.where(np.arange(LENGTH) < change, before, after)
        series = [sides[side][next(drawn[side])] for side in np.where(negative, "negative", "positive")]
        found = shifts_in(series)
        right = [shift for shift in found if shift.direction == direction]
        shuffled = shifts_in([series[position] for position in random.permutation(LENGTH)])
        outcomes.append(
            [any(abs(s.index - change) <= WITHIN for s in right), bool(right), len(found) > 1, bool(shuffled)]
        )
    names = f"found within {WITHIN}", "found anywhere", "more than one", "reported when shuffled"
    return dict(zip(names, np.mean(outcomes, axis=0), strict=True))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("table", type=Path)
    sides = read_texts(parser.parse_args().table)
    print(f"{SERIES} series of {LENGTH} entries, changing at entry {MIDDLE[0]} to {MIDDLE[-1]}")
    for name, shares in (("One side to the other", None), ("25% to 75% negative", (0.25, 0.75))):
        print(f"{name}: " + ", ".join(f"{what} {rate:.1%}" for what, rate in measure(sides, shares).items()))


if __name__ == "__main__":
    main()
