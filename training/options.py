"""The choices that a run takes. Each field is a command-line option and a keyword argument."""

from abc import abstractmethod
from pathlib import Path
from typing import Any, Literal, NamedTuple

from pydantic import BaseModel, ConfigDict, Field, field_validator

from hypersinh.store.manifest import Task

Activation = Literal["hyper-sinh", "relu", "leaky-relu", "elu", "sigmoid", "tanh"]
COMMANDS = {"text": "text", "image": "image", "face": "image"}
"""The subcommand of `train` for each kind of input."""


class Hyperparameters(NamedTuple):
    """Every choice about the network and its fitting. A network of fixed design leaves out the first three."""

    layers: int = 0
    units: int = 0
    dropout: float = 0
    weight_decay: float = 0
    learning_rate: float = 0.001
    batch_size: int = 32
    epochs: int = 1
    patience: int = 0
    activation: Activation = "hyper-sinh"
    loss: str | None = None
    seed: int = 0


class Columns(NamedTuple):
    text: str = "text"
    file: str = "file"
    label: str = "label"
    group: str | None = None
    task: Task | None = None
    """If it is settled. For regression, label columns are numbers even if they hold only 0 and 1."""
    known: tuple[str, ...] = ()
    """The labels of the model that the data is for."""


class Options(BaseModel):
    """A choice that is left out follows from the data."""

    model_config = ConfigDict(extra="forbid", frozen=True, allow_inf_nan=False, use_attribute_docstrings=True)

    task: Task | None = None
    """By default, inferred from the labels."""
    label_column: str = "label"
    """The column of labels, with | between several. Or a column for each label or target, with commas between."""
    drop_rare: bool = False
    """Leave out labels that have fewer than 5 rows."""
    group_column: str | None = None
    """A column, such as the client, whose rows stay on one side of the split."""
    validation: Path | None = None
    """Your own validation data, which stops training and sets the thresholds."""
    test: Path | None = None
    """Your own test data, which is only scored."""
    check: Path | None = None
    """Labelled data on which a new version must hold up to go live. Shipped text models carry their own."""
    from_: str | None = None
    """Correct this model (NAME or NAME:VERSION) with the data, in place of training a new one."""
    recall: list[str] | None = None
    """Find this share of a label's rows, at the cost of more false alarms, as in urgent=0.9. May be repeated."""
    activation: Activation = "hyper-sinh"
    """The hidden activation."""
    loss: str | None = None
    """A Keras loss, such as huber or binary_focal_crossentropy, in place of the task's."""
    layers: int | None = Field(default=None, ge=1, le=32)
    """Hidden layers, or convolutions."""
    units: int | None = Field(default=None, ge=1, le=8192)
    """Units in each hidden layer, or filters in the first convolution."""
    dropout: float | None = Field(default=None, ge=0, lt=1)
    """The share of values dropped in training."""
    weight_decay: float | None = Field(default=None, ge=0)
    """AdamW's weight decay."""
    learning_rate: float | None = Field(default=None, gt=0)
    """The peak rate, which then falls along a cosine."""
    batch_size: int | None = Field(default=None, ge=1)
    """Rows in each step."""
    epochs: int | None = Field(default=None, ge=1)
    """The most passes over the data."""
    patience: int | None = Field(default=None, ge=0)
    """Stop after this many epochs with no gain on validation data. 0 never stops early."""
    seed: int = Field(default=0, ge=0, lt=2**31)
    """The same seed, data and machine give the same model."""

    @field_validator("recall", mode="before")
    @classmethod
    def _as_requests(cls, recall: object) -> object:
        """Python callers may also give one string, or a dict."""
        if isinstance(recall, dict):
            return [f"{label}={share}" for label, share in recall.items()]
        return [recall] if isinstance(recall, str) else recall

    @property
    def columns(self) -> Columns:
        named = {name: getattr(self, f"{name}_column", None) for name in Columns._fields}
        return Columns(**{name: column for name, column in named.items() if column})._replace(task=self.task)

    @property
    def named_columns(self) -> dict[str, str]:
        """Those that the manifest records, so that more data of the same layout needs no options."""
        return self.model_dump(include={"label_column", "text_column", "file_column"}, exclude_defaults=True)

    @property
    @abstractmethod
    def input(self) -> Literal["text", "image", "face"]:
        """What a model trained with these options reads."""

    def overriding(self, defaults: Hyperparameters) -> Hyperparameters:
        chosen: dict[str, Any] = self.model_dump(include=set(Hyperparameters._fields), exclude_none=True)
        return defaults._replace(**chosen)


class TextOptions(Options):
    text_column: str = "text"
    """The column of texts."""
    features: Literal["auto", "encoder", "words"] = "auto"
    """The shipped English encoder, or hashed words for any language and size."""

    @property
    def input(self) -> Literal["text"]:
        return "text"


class ImageOptions(Options):
    file_column: str = "file"
    """In a table, the column of image paths, relative to the table."""
    features: Literal["auto", "encoder", "pixels"] = "auto"
    """A head on a pretrained network, which needs few images, or a network that learns from pixels alone."""
    backbone: str | None = None
    """The pretrained network: convnext by default, resnet50, the quicker resnet18, or a timm model's folder."""
    image_size: int | None = Field(default=None, ge=8, le=512)
    """The side that images are resized to. By default up to 224 for the encoder, and their own up to 64 for pixels."""
    faces: bool = False
    """Find the face in each photo and learn from that. The model then reads each face in a photo."""
    mirror: bool | None = None
    """Also train on mirrored images. By default, only from pixels whose labels do not depend on left and right."""

    @property
    def input(self) -> Literal["image", "face"]:
        return "face" if self.faces else "image"


class Budget(BaseModel):
    """How long a search goes on, and where its trials are kept."""

    model_config = Options.model_config

    trials: int | None = Field(default=None, ge=1)
    """Stop once the study has this many trials, earlier runs included. 30 if there is no time limit."""
    minutes: float | None = Field(default=None, gt=0)
    """Stop searching after this long."""
    storage: str | None = Field(default=None, repr=False)
    """A database that machines share, such as postgresql://user@host/name. By default, SQLite in the cache folder."""


class EvaluationOptions(BaseModel):
    model_config = Options.model_config

    version: str | None = None
    """A version other than the live one."""
    mistakes: int = Field(default=0, ge=0)
    """List this many of the most confident mistakes, which are likely label errors."""
    text_column: str = "text"
    """The column of texts."""
    file_column: str = "file"
    """The column of image paths."""
    label_column: str = "label"
    """The column of labels. By default, those that the model was trained on are tried first."""
    group_column: str | None = None
    """A column, such as the client, whose rows are not independent. The intervals allow for that."""
