"""`manifest.json`: everything about a model that is not its network."""

import hashlib
import json
from datetime import UTC, datetime
from typing import Annotated, Any, Literal, Self

from pydantic import BaseModel, ConfigDict, Field

Task = Literal["binary", "multiclass", "multilabel", "regression"]
Stage = Literal["context", "pooling"]
Score = Annotated[float, Field(ge=0, le=1)]

KERAS_FILE = "model.keras"
ONNX_FILE = "model.onnx"
MANIFEST_FILE = "manifest.json"
CARD_FILE = "card.md"
ENCODER_FILES = ("encoder.onnx", "tokenizer.json")


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)


class WordFeatures(Record):
    """The network takes hashed word ids."""

    kind: Literal["words"] = "words"
    buckets: int


class EncoderFeatures(Record):
    """The network takes the vectors of the encoder with this checksum."""

    kind: Literal["encoder"] = "encoder"
    encoder: str = Field(pattern=r"^[0-9a-f]{16}$")


class PixelFeatures(Record):
    """The network takes pixels from 0 to 255."""

    kind: Literal["pixels"] = "pixels"
    shape: tuple[int, int, int]
    """Height, width and channels."""


Preparation = Annotated[WordFeatures | EncoderFeatures | PixelFeatures, Field(discriminator="kind")]


class DataRecord(Record):
    sha256: str
    rows: int | None = None


class Code(Record):
    version: str
    commit: str | None = None
    """Known if it ran from a clone, or was installed from a repository's address."""
    modified: bool = False
    """Whether the clone differed from that commit."""
    sha256: str
    """Of the Python files of the core and of training."""


class Backend(Record):
    name: str
    versions: dict[str, str]
    precision: str
    """The Keras dtype policy that it was trained under, or imported with."""


class Provenance(Record):
    data: dict[str, DataRecord]
    """What it was built from and scored on, by role or by public title."""
    code: Code
    backend: Backend


class Manifest(Record):
    format_version: Literal[1, 2] = 2
    input: Literal["text", "image", "face"]
    task: Task
    labels: list[str]
    """In the order of the network's outputs. For regression, the names of the targets."""
    preparation: Preparation
    unit: Literal["whole", "sentence"] = "whole"
    """What it was trained on. A sentence model's reading of a text is pooled from the sentences."""
    stages: list[Stage] = []
    """Further networks of a sentence model: one reads its flags in context, and one reads a text as a whole."""
    pooled_labels: int = 0
    """How many of the labels the pooling stage knows. Any that retraining has added come after them."""
    thresholds: dict[str, Score] = {}
    """The score from which each label of a multilabel model is given. Other models have one for each `--recall`."""
    flags: dict[str, Score] = {}
    """The labels that are read first, each with the score from which it is `possible`."""
    terms: dict[str, list[str]] = {}
    """For a flag, regular expressions for the unmistakable words that always give it."""
    uncertain_below: Score = 0
    """A best score under this is marked uncertain."""
    scores: dict[str, float] = {}
    """Headline scores on held-out data."""
    training: dict[str, Any] = {}
    """The options that it was trained with."""
    provenance: Provenance | None = None
    """Absent from a model that was built before this was recorded."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    checksums: dict[str, str] = {}

    @property
    def stage_files(self) -> list[str]:
        return [f"{stage}.{suffix}" for stage in self.stages for suffix in ("keras", "onnx")]

    @property
    def network_files(self) -> list[str]:
        return [KERAS_FILE, ONNX_FILE, *self.stage_files]

    def to_json(self) -> str:
        """With a checksum of its own, since one wrong digit in a threshold would silently change every answer."""
        fields = self.model_dump(mode="json") | {"format_version": 2}
        return json.dumps(fields | {"checksum": _checksum(fields)}, indent=2, ensure_ascii=False) + "\n"

    @classmethod
    def from_json(cls, stored: bytes) -> Self:
        """Raises ValueError if it is damaged. Format 1 has no checksum, so only its values' ranges can show that."""
        manifest, fields = cls.model_validate_json(stored), json.loads(stored)
        recorded = fields.pop("checksum", None)
        if (recorded or manifest.format_version > 1) and recorded != _checksum(fields):
            raise ValueError("The manifest fails its checksum.")
        return manifest


def _checksum(fields: dict[str, Any]) -> str:
    return hashlib.sha256(json.dumps(fields, sort_keys=True).encode()).hexdigest()
