"""How a job's outcomes are written: as a CSV table beside the input's own columns, or as JSON Lines."""

import csv
import io
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path

from hypersinh.bulk.classifier import Outcome
from hypersinh.bulk.inputs import Item, distinct
from hypersinh.results import Failure, ImageResult, Prediction
from hypersinh.spreadsheet import as_text
from hypersinh.store.manifest import Manifest


class JsonLines:
    header = ""

    def lines(self, items: Sequence[Item], outcomes: Sequence[Outcome]) -> str:
        return "".join(f"{outcome.model_dump_json()}\n" for outcome in outcomes)


class Csv:
    """A row for each input, or for each face in it."""

    def __init__(self, columns: Sequence[str], manifests: Mapping[str, Manifest], *, all_scores: bool) -> None:
        self._columns = columns
        self._boxes = any(manifest.input == "face" for manifest in manifests.values())
        self._labels = {name: manifest.labels if all_scores else [] for name, manifest in manifests.items()}
        self._headings = {name: self._headings_for(name, manifest) for name, manifest in manifests.items()}
        own = [*(["faces", "box"] if self._boxes else []), *(h for hs in self._headings.values() for h in hs), "error"]
        self.header = "\ufeff" + _csv([[*columns, *distinct(own, columns)]])  # the mark tells Excel that it is UTF-8

    def lines(self, items: Sequence[Item], outcomes: Sequence[Outcome]) -> str:
        return _csv(
            [*(item.cells.get(column, "") for column in self._columns), *cells]
            for item, outcome in zip(items, outcomes, strict=True)
            for cells in self._rows(outcome)
        )

    def _headings_for(self, name: str, manifest: Manifest) -> list[str]:
        if manifest.task == "regression":
            return [name]
        return [name, f"{name}_score", f"{name}_uncertain", *(f"{name}:{label}" for label in self._labels[name])]

    def _rows(self, outcome: Outcome) -> Iterator[list[str]]:
        if isinstance(outcome, Failure):
            yield self._row({}, error=outcome.error.detail)
        elif not isinstance(outcome, ImageResult):
            yield self._row(outcome.predictions)
        elif not outcome.faces:
            yield self._row(outcome.predictions, faces="0")
        else:
            for face in outcome.faces:
                box = " ".join(map(str, face.box))
                yield self._row(outcome.predictions | face.predictions, faces=str(len(outcome.faces)), box=box)

    def _row(self, predictions: Mapping[str, Prediction], faces: str = "", box: str = "", error: str = "") -> list[str]:
        row = [faces, box] if self._boxes else []
        for name, headings in self._headings.items():
            row += _cells(predictions[name], self._labels[name]) if name in predictions else [""] * len(headings)
        return [*row, error]


def is_results_file(path: Path, models: Collection[str]) -> bool:
    """Whether a file starts as either format does. A table to which someone has added columns does not."""
    with path.open(encoding="utf-8", errors="replace", newline="") as stream:
        start = stream.read(100_000)
    if not start.startswith("\ufeff"):
        return start.startswith(('{"predictions":{', '{"error":{"type":"about:blank"'))
    header = [name.rstrip("_") for name in next(csv.reader(io.StringIO(start, "")))]
    return header[-1] == "error" and any(name in models or name.endswith("_uncertain") for name in header)


def _cells(prediction: Prediction, labels: Sequence[str]) -> list[str]:
    if (scores := prediction.scores) is None:
        return [prediction.answer()]
    best, uncertain = f"{max(scores.values()):g}", str(prediction.uncertain).lower()
    return [prediction.answer(), best, uncertain, *(f"{scores[label]:g}" for label in labels)]


def _csv(rows: Iterable[Sequence[str]]) -> str:
    text = io.StringIO()
    csv.writer(text).writerows(map(as_text, row) for row in rows)
    return text.getvalue()
