"""A model that is ready to publish: its network, manifest and card. A card holds none of the data behind it."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from hypersinh.arrays import Array, Floats
from hypersinh.store.manifest import EncoderFeatures, Manifest, PixelFeatures, Provenance, WordFeatures

from ..console import markdown_table
from ..fitting.calibration import label_thresholds, least_uncertain_level, uncertain_below
from ..fitting.loop import History
from ..fitting.recall import recall_thresholds
from ..provenance import card_section
from ..scoring import plots
from ..scoring.assessment import assess, recall_outcomes
from ..scoring.scores import Scores, decide

SAMPLE_ROWS = 64
TEST_SECTION = "Test scores"
LIMITS = (
    "This model supports a professional's judgement. It does not diagnose or assess risk, and a label that is "
    "absent never means that someone is safe. Its scores hold only for data like that on which they were measured."
)


class HeldOut(NamedTuple):
    """A model's scores for rows that it did not learn, and their targets. Each has a column for every label."""

    scores: Floats
    expected: Floats


@dataclass
class Draft:
    network: Any
    """It ends in the task's output activation, and is not compiled, so no optimiser state is saved."""
    sample: Array
    """Inputs on which its ONNX copy must agree with it."""
    manifest: Manifest
    scores: Scores | None
    """On the test rows."""
    sections: dict[str, str]
    """The card's Markdown, by heading."""
    files: dict[str, bytes]
    """Stored with the model, by name. The card shows those that are PNG pictures."""
    provenance: Provenance | None = None

    def card(self, name: str) -> str:
        sections = dict(self.sections)
        sections["Limits"] = _paragraphs(sections.pop("Limits", ""), LIMITS)
        if self.manifest.training:
            sections["Settings"] = _settings(self.manifest.training)
        if self.provenance:
            sections["Provenance"] = card_section(self.provenance)
        if pictures := [file.removesuffix(".png") for file in self.files if file.endswith(".png")]:
            sections["Pictures"] = _paragraphs(*(f"![{stem.capitalize()}]({stem}.png)" for stem in pictures))
        body = (f"## {title}\n\n{text}" for title, text in sections.items())
        return _paragraphs(f"# {name}", _summary(self.manifest), *body) + "\n"


def assemble(
    network: Any,
    sample: Array,
    *,
    validation: HeldOut | None = None,
    test: HeldOut | None = None,
    groups: Sequence[str] = (),
    recall: Mapping[str, float] | None = None,
    baselines: Mapping[str, Scores] | None = None,
    history: History | None = None,
    sections: Mapping[str, str] | None = None,
    files: Mapping[str, bytes] | None = None,
    **fields: Any,
) -> Draft:
    """`fields` are the manifest's, and win over what is worked out here; `thresholds` do so label by label.

    `validation` sets the thresholds and the score under which an answer is uncertain. `test` gives the manifest's
    scores, a confusion plot, and the card's "Test scores": any text of that name in `sections`, then tables with the
    `baselines` beside them. `groups` are those of the test rows. `recall` lowers thresholds until they find that share.
    """
    manifest, scores = Manifest(**fields), None
    task, labels, sections, files = manifest.task, manifest.labels, dict(sections or {}), dict(files or {})
    if validation and task != "regression":
        fields.setdefault("uncertain_below", uncertain_below(*validation))
        if task == "multilabel":
            chosen = dict(zip(labels, label_thresholds(*validation).tolist(), strict=True))
            fields["thresholds"] = chosen | manifest.thresholds
        if recall:
            fields["thresholds"] = recall_thresholds(recall, Manifest(**fields), *validation)
    if task in ("binary", "multiclass"):
        fields["uncertain_below"] = max(fields.get("uncertain_below", 0), least_uncertain_level(len(labels)))
    if test:
        results = task, labels, test.expected, decide(test.scores, Manifest(**fields))
        scores = assess(Manifest(**fields), test.expected, test.scores, groups)
        scores.warnings.extend(recall_outcomes(recall or {}, *results[1:]))
        fields.setdefault("scores", scores.summary)
        sections[TEST_SECTION] = _paragraphs(sections.get(TEST_SECTION, ""), scores.tables(baselines))
        files["confusion.png"] = plots.confusion(*results)
    if history:
        files["learning.png"] = plots.learning_curves(history.loss, history.validation_loss)
    return Draft(network, sample[:SAMPLE_ROWS], Manifest(**fields), scores, sections, files)


def _paragraphs(*texts: str) -> str:
    return "\n\n".join(filter(None, texts))


def _summary(manifest: Manifest) -> str:
    match manifest.preparation:
        case WordFeatures(buckets=buckets):
            reads = f"word n-grams, hashed into {buckets:,} buckets"
        case EncoderFeatures(encoder=encoder):
            reads = f"English, as vectors from encoder `{encoder}`"
        case PixelFeatures(shape=(height, width, channels)):
            reads = f"{height} x {width} x {channels} pixels, from 0 to 255"
    summary = f"A {manifest.task} {manifest.input} model. It reads {reads}."
    if manifest.uncertain_below:
        summary += f" A best score under {manifest.uncertain_below:.2f} is marked uncertain."
    return summary


def _settings(training: Mapping[str, object]) -> str:
    rows = [
        [name.replace("_", " "), f"{value:g}" if isinstance(value, float) else value]
        for name, value in training.items()
    ]
    return markdown_table(["Setting", "Value"], rows)
