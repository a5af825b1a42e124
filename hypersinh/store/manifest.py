"""`manifest.json`: everything about a model that is not its network."""

from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field

Task = Literal["binary", "multiclass", "multilabel", "regression"]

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


class Manifest(Record):
    format_version: Literal[1] = 1
    input: Literal["text", "image", "face"]
    task: Task
    labels: list[str]
    """In the order of the network's outputs. For regression, the names of the targets."""
    preparation: Preparation
    unit: Literal["whole", "sentence"] = "whole"
    """What it was trained on. A sentence model's reading of a text is pooled from the sentences."""
    thresholds: dict[str, float] = {}
    """The score from which each label of a multilabel model is given."""
    uncertain_below: float = 0
    """A best score under this is marked uncertain."""
    scores: dict[str, float] = {}
    """Headline scores on held-out data."""
    training: dict[str, Any] = {}
    """The options that it was trained with."""
    created: datetime = Field(default_factory=lambda: datetime.now(UTC).replace(microsecond=0))
    checksums: dict[str, str] = {}
