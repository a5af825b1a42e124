"""What the analyser returns. These are also the API's replies."""

from http import HTTPStatus
from typing import Annotated, Literal, Self

from pydantic import BaseModel, ConfigDict, Field, JsonValue

from hypersinh.errors import HypersinhError

Source = Literal["shipped", "user"]
Certainty = Literal["plain", "possible"]
OMIT_IF_FALSE = Field(exclude_if=lambda value: not value)
OMIT_IF_NONE = Field(exclude_if=lambda value: value is None)
_EXAMPLE: JsonValue = {
    "label": "negative",
    "scores": {"negative": 0.8, "neutral": 0.15, "positive": 0.05},
    "uncertain": False,
    "source": "shipped",
    "version": 1,
}


class Result(BaseModel):
    model_config = ConfigDict(
        allow_inf_nan=False,
        use_attribute_docstrings=True,
        hide_input_in_errors=True,
        json_schema_serialization_defaults_required=True,  # or a `Failure` would also match a result's schema
    )


class Prediction(Result):
    """One model's reading. A label that is absent is no evidence that a person is safe."""

    model_config = ConfigDict(json_schema_extra={"examples": [_EXAMPLE]})

    label: Annotated[str | None, OMIT_IF_NONE] = None
    """The best label, from a binary or multiclass model."""
    labels: Annotated[list[str] | None, OMIT_IF_NONE] = None
    """Every label over its threshold, best first, from a multilabel model."""
    value: Annotated[float | None, OMIT_IF_NONE] = None
    """The estimate, from a regression model with one target."""
    values: Annotated[dict[str, float] | None, OMIT_IF_NONE] = None
    """The estimates, from a regression model with several targets."""
    scores: Annotated[dict[str, float] | None, OMIT_IF_NONE] = None
    """From 0 to 1 for each label. A multilabel model gives a label from that label's own threshold."""
    uncertain: bool
    """The model is often wrong at this score, or cannot read this language."""
    source: Source
    version: int
    evidence: Annotated[dict[str, list[int]] | None, OMIT_IF_NONE] = None
    """For a whole text read by sentence: the indices of the sentences behind each label."""

    def answer(self) -> str:
        """The reading as one table cell, in the form that training reads."""
        if self.scores is None:
            return "|".join(f"{value:.10g}" for value in (self.values.values() if self.values else [self.value]))
        return self.label or "|".join(self.labels or [])


class SentenceResult(Result):
    start: int
    """Offset in code points, in the text as sent."""
    end: int
    predictions: dict[str, Prediction]
    unread: Annotated[Literal["language"] | None, OMIT_IF_NONE] = None
    """Why no model could read it. Someone has to, since it was not screened for flags."""
    quoted: Annotated[bool, OMIT_IF_FALSE] = False
    """It is from an earlier message, and does not count as the writer's words."""
    courtesy: Annotated[bool, OMIT_IF_FALSE] = False
    """It is a greeting, thanks or a goodbye, which says little about how the writer feels."""
    corrected: Annotated[tuple[str, ...], OMIT_IF_FALSE] = ()
    """The models whose labels the counsellor has replaced with her own."""


class TextFlag(Result):
    """Words to read first. It is a prompt to read, not an assessment of risk."""

    label: str
    certainty: Certainty
    sentences: list[int]


class TextResult(Result):
    predictions: dict[str, Prediction]
    sentences: list[SentenceResult]
    flags: Annotated[list[TextFlag] | None, OMIT_IF_NONE] = None
    """Plain ones first. Absent if no model looked for them. An empty list never means that someone is safe."""
    unavailable: Annotated[list[str] | None, OMIT_IF_NONE] = None
    """Default models that are broken, and so did not read this text."""


class FaceResult(Result):
    box: tuple[int, int, int, int]
    """x, y, width and height, in upright pixels."""
    predictions: dict[str, Prediction]


class ImageResult(Result):
    predictions: dict[str, Prediction] = {}
    """Filled by a whole-image model."""
    faces: list[FaceResult] = []
    """Filled by a face model, largest first."""


class Problem(Result):
    """An error, as in RFC 9457."""

    type: str = "about:blank"
    title: str
    status: int
    detail: str
    field: Annotated[str | None, OMIT_IF_NONE] = None
    """The input at fault."""

    @classmethod
    def of(cls, status: int, detail: str, field: str | None = None) -> Self:
        return cls(title=HTTPStatus(status).phrase, status=status, detail=detail, field=field)


class Failure(Result):
    """A batch item that could not be read."""

    error: Problem

    @classmethod
    def of(cls, error: HypersinhError) -> Self:
        return cls(error=Problem.of(error.status, str(error), error.field))


class TextBatch(Result):
    results: list[TextResult | Failure]


class ImageBatch(Result):
    results: list[ImageResult | Failure]
