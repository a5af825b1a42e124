"""Model cards. A card holds scores and settings, and none of the data behind them."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from hypersinh.store.manifest import CARD_FILE, EncoderFeatures, Manifest, WordFeatures

from ..console import markdown_table

LIMITS = (
    "This model supports a professional's judgement. It does not diagnose or assess risk, and a label that is "
    "absent never means that someone is safe. Its scores hold only for data like that on which they were measured."
)


@dataclass
class Card:
    sections: dict[str, str] = field(default_factory=dict)
    """Markdown, by heading."""
    pictures: dict[str, bytes] = field(default_factory=dict)
    """PNG files, by name without the suffix."""
    files: dict[str, bytes] = field(default_factory=dict)
    """Other files that travel with the model, by name."""

    def write(self, folder: Path, name: str, manifest: Manifest) -> None:
        sections = dict(self.sections)
        sections["Limits"] = "\n\n".join(filter(None, [sections.pop("Limits", ""), LIMITS]))
        if manifest.training:
            sections["Settings"] = _settings(manifest.training)
        if self.pictures:
            sections["Pictures"] = "\n\n".join(f"![{stem.capitalize()}]({stem}.png)" for stem in self.pictures)
        parts = [
            f"# {name}",
            _summary(manifest),
            *(f"## {title}\n\n{body}" for title, body in sections.items()),
        ]
        (folder / CARD_FILE).write_text("\n\n".join(parts) + "\n", encoding="utf-8")
        for stem, picture in self.pictures.items():
            (folder / f"{stem}.png").write_bytes(picture)
        for file, content in self.files.items():
            if content:
                (folder / file).write_bytes(content)


def _summary(manifest: Manifest) -> str:
    preparation = manifest.preparation
    if isinstance(preparation, WordFeatures):
        reads = f"word n-grams, hashed into {preparation.buckets:,} buckets"
    elif isinstance(preparation, EncoderFeatures):
        reads = f"English, as vectors from encoder `{preparation.encoder}`"
    else:
        reads = "{} x {} x {} pixels, from 0 to 255".format(*preparation.shape)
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
