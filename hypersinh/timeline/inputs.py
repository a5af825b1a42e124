"""What a transcript and a journal are made of, however they arrived."""

import datetime
from typing import Annotated, NamedTuple, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator
from pydantic_core import PydanticCustomError

from hypersinh.readers.clocks import LATEST_SECOND
from hypersinh.readers.names import LONGEST_NAME
from hypersinh.readers.names import UNNAMED as UNNAMED
from hypersinh.readers.names import name_key as name_key


def _not_blank(text: str) -> str:
    if not text.strip():
        raise PydanticCustomError("blank", "Must not be blank")
    return text


Words = Annotated[str, AfterValidator(_not_blank)]
Seconds = Annotated[float, Field(ge=0, le=LATEST_SECOND)]
Fraction = Annotated[float, Field(ge=0, le=1)]
Point = tuple[Fraction, Fraction]
WrittenDate = Annotated[str, BeforeValidator(lambda value: str(value) if isinstance(value, datetime.date) else value)]


class Input(BaseModel):
    model_config = ConfigDict(
        extra="forbid", allow_inf_nan=False, hide_input_in_errors=True, use_attribute_docstrings=True
    )


class Turn(Input):
    speaker: Words = Field(max_length=LONGEST_NAME)
    text: Words
    start: Seconds | None = None
    """Seconds from the start of the recording."""
    end: Seconds | None = None

    @model_validator(mode="after")
    def _ends_after_it_starts(self) -> Self:
        if self.start is not None and self.end is not None and self.end < self.start:
            raise PydanticCustomError("order", "end must not be before start")
        return self


class Entry(Input):
    date: WrittenDate
    """Such as 2026-03-04, with or without a time. Other spellings are read too."""
    text: Words


class Frame(NamedTuple):
    """A still from the recording."""

    time: float
    image: bytes
