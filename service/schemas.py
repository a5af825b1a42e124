"""The shapes of requests, and of the replies that only the service gives."""

import binascii
from contextlib import suppress
from difflib import get_close_matches
from typing import Annotated, ClassVar, Literal, NamedTuple, Self

from pydantic import BaseModel, ConfigDict, Field, SkipValidation, WithJsonSchema

from hypersinh.errors import InputError
from hypersinh.inference.model import Model
from hypersinh.results import Result, Source
from hypersinh.store.folders import Version
from hypersinh.store.manifest import Provenance, Task
from hypersinh.timeline.edits import Edits
from hypersinh.timeline.inputs import Input

_FROM_URL_SAFE = bytes.maketrans(b"-_", b"+/")

ModelNames = Annotated[list[str] | None, Field(min_length=1, max_length=64, fail_fast=True)]


class Schema(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, use_attribute_docstrings=True
    )


class File(NamedTuple):
    name: str
    data: bytes


UploadedFile = Annotated[File, WithJsonSchema({"type": "string", "format": "binary"})]


class Upload(Schema):
    """A multipart form."""

    file_field: ClassVar[str] = "file"
    repeated: ClassVar[tuple[str, ...]] = ("client", "models")
    """The fields that are sent once for each item of a list."""
    as_json: ClassVar[tuple[str, ...]] = ()
    """The fields whose values are written as JSON."""


class ReplyOptions(Schema):
    format: Literal["json", "html"] = "json"
    """html gives the report, as one self-contained file."""


class NoteOptions(Schema):
    format: Literal["json", "html", "note", "docx"] = "json"
    """html gives the full report. note and docx give the one-page note, as HTML or for Word."""


class Edited(Schema):
    edits: Edits | None = Field(default=None, examples=[None])
    """The counsellor's changes, which the reply shows in every format."""


class TextRequest(Edited):
    text: str = Field(min_length=1, examples=["Work has been a lot lately."])
    models: ModelNames = Field(default=None, examples=[["sentiment", "topic"]])
    """By default, those of sentiment, emotion and topic that are on."""


class TextBatchRequest(Schema):
    # Items are checked one by one later, so that a bad one fails alone.
    texts: list[SkipValidation[str]] = Field(examples=[["I slept well.", "The rent is late again."]])
    models: ModelNames = Field(default=None, examples=[["sentiment", "topic"]])
    """By default, those of sentiment, emotion and topic that are on."""


class NoOptions(Schema):
    """The query of a route that takes none, so that an option put there is refused and not ignored."""


class ImageOptions(Schema):
    model: str | None = None
    """By default, expression."""
    detect: bool = True
    """For a face model: find the faces, or take the whole image as one."""


class ImageReplyOptions(ImageOptions, ReplyOptions):
    pass


class ImageUpload(Upload):
    file_field = "image"
    image: UploadedFile


class ImageRequest(Schema):
    image: str
    """The image file in base64, or as a data URL."""


class ImageBatchRequest(Schema):
    images: list[SkipValidation[str]]
    """Image files in base64, or as data URLs."""


class VersionInfo(Result):
    source: Source
    version: int


class ModelInfo(VersionInfo):
    name: str
    input: Literal["text", "image", "face"]
    task: Task
    labels: list[str]
    thresholds: dict[str, float]
    scores: dict[str, float]
    """Headline scores on held-out data."""
    provenance: Provenance | None = None
    """The data, code and backend that built it. Absent from a model that was built before this was recorded."""
    versions: list[VersionInfo]
    """Every stored version, live or not."""

    @classmethod
    def of(cls, model: Model, versions: list[Version]) -> Self:
        return cls(
            name=model.version.name,
            source=model.version.source,
            version=model.version.number,
            versions=[VersionInfo(source=version.source, version=version.number) for version in versions],
            **model.manifest.model_dump(include={"input", "task", "labels", "thresholds", "scores", "provenance"}),
        )


class ModelList(Result):
    models: list[ModelInfo]
    problems: dict[str, str]
    """By name, why a live version is not being served."""


class Health(Result):
    status: Literal["ok"] = "ok"


def decode_image(encoded: object, field: str = "image") -> bytes:
    """The bytes of an image sent as base64, with or without line breaks and padding, or as a data URL."""
    if isinstance(encoded, str):
        with suppress(ValueError):
            digits = encoded.partition(",")[2] if encoded.startswith("data:") else encoded
            standard = digits.encode("ascii").translate(_FROM_URL_SAFE, delete=b" \t\r\n").rstrip(b"=")
            return binascii.a2b_base64(standard + b"=" * (-len(standard) % 4), strict_mode=True)
    raise InputError(f"{field} is not base64 or a data URL. Send the file itself, not its address or path.", field)


def unknown_field(name: str) -> tuple[str, str]:
    """An unknown field's name and message. Only a near miss is repeated, since any other name may be content."""
    known = _field_names(Schema) | _field_names(Input)
    if name in known:
        return name, "Not allowed here; see /docs for what goes in this route's body and what in its query"
    if close := get_close_matches(name[:40].lower(), sorted(known), n=1, cutoff=0.7):
        return name[:40], f"Unknown field; the nearest known one is '{close[0]}'"
    return "(unknown)", "Unknown field; see /docs for those allowed"


def _field_names(schema: type[BaseModel]) -> set[str]:
    return set(schema.model_fields).union(*map(_field_names, schema.__subclasses__()))
