"""A counsellor's changes to a report. They come with each request, since the service stores nothing."""

import datetime
from collections.abc import Mapping
from typing import Annotated, Any, TypeAlias, TypeVar

from pydantic import AfterValidator, Field, NonNegativeInt, ValidationError
from pydantic_core import PydanticCustomError

from hypersinh.errors import InputError
from hypersinh.timeline.inputs import Input

MOST_EDITS = 2_000
MOST_TYPED = 20_000  # characters

Shape = TypeVar("Shape", bound=Input)


def _not_too_long(lines: list[str]) -> list[str]:
    if sum(map(len, lines)) > MOST_TYPED:
        raise PydanticCustomError("too_long", "Must have at most {most} characters in all", {"most": f"{MOST_TYPED:,}"})
    return lines


class Place(Input):
    """A sentence, as a quotation names it."""

    index: NonNegativeInt = 0
    """The turn or entry; in an inbox, the message's `index`."""
    sentence: NonNegativeInt

    @property
    def key(self) -> tuple[int, int]:
        return self.index, self.sentence


class Correction(Place):
    model: str
    labels: list[str] = Field(max_length=200, fail_fast=True)
    """All of the sentence's labels from this model, in place of those that it gave."""


class Edits(Input):
    date: datetime.date | None = None
    """The session's date."""
    dismissed: list[NonNegativeInt] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """Flags to dismiss, each by its `index`."""
    dismissed_aside: list[NonNegativeInt] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """Flags to dismiss in text that was set aside, each by its position in `set_aside`."""
    dismissed_labels: list[str] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """A single text's flags to dismiss, each by its `label`."""
    dropped: list[Place] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """Quotations and steps to leave out."""
    added: list[Place] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """Sentences to quote."""
    steps: list[Place] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)
    """Sentences to list as agreed steps."""
    lines: Annotated[list[str], AfterValidator(_not_too_long)] = Field(
        default=[], max_length=MOST_EDITS, fail_fast=True
    )
    """The counsellor's own lines."""
    corrections: list[Correction] = Field(default=[], max_length=MOST_EDITS, fail_fast=True)


GivenEdits: TypeAlias = Edits | Mapping[str, Any] | str | bytes | None
"""`Edits`, or the same as a dictionary or as JSON."""


def take_edits(edits: GivenEdits) -> Edits:
    return validated(Edits, edits, "edits")


def validated(shape: type[Shape], given: object, field: str) -> Shape:
    """The error names the place, and repeats no value or unknown name."""
    try:
        return shape.model_validate_json(given) if isinstance(given, str | bytes) else shape.model_validate(given or {})
    except ValidationError as error:
        fault = error.errors()[0]
        path = fault["loc"][:-1] if fault["type"] == "extra_forbidden" else fault["loc"]
        place = ".".join([field, *map(str, path[:1] if path[:1] == ("merge",) else path)])
        raise InputError(f"{place}: {fault['msg']}.", place) from None
