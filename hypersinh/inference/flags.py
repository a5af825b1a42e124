"""The labels that are read first, and how surely a text's sentences have them."""

from collections.abc import Sequence

from hypersinh.results import Certainty, Prediction, TextFlag
from hypersinh.store.manifest import EncoderFeatures, Manifest

TOPIC = "topic"
READ_FIRST = ("self-harm", "abuse", "harm-to-others")


def can_flag(manifest: Manifest) -> bool:
    return any(label in manifest.labels for label in READ_FIRST)


def has_old_flags(manifest: Manifest) -> bool:
    """Whether a topic model descends from the one of release 0.1.0, which missed many plain disclosures."""
    by_sentence = manifest.unit == "sentence" and isinstance(manifest.preparation, EncoderFeatures)
    return by_sentence and can_flag(manifest) and not manifest.flags


def find_flags(manifest: Manifest, whole: Prediction, sentences: Sequence[tuple[int, Prediction]]) -> list[TextFlag]:
    """A flag is plain if the text has its label, and possible if a sentence comes near. Plain ones come first."""
    flags = []
    for label in READ_FIRST:
        certainty: Certainty = "plain"
        numbers = [number for number, read in sentences if label in _given(read)]
        if not numbers and label in _given(whole):
            numbers = [number for number, _ in sentences]
        elif not numbers and label in manifest.flags:
            certainty = "possible"
            numbers = [number for number, read in sentences if (read.scores or {})[label] >= manifest.flags[label]]
        if numbers:
            flags.append(TextFlag(label=label, certainty=certainty, sentences=numbers))
    return sorted(flags, key=lambda flag: flag.certainty != "plain")


def _given(prediction: Prediction) -> Sequence[str | None]:
    return prediction.labels or [prediction.label]
