"""Settings. Each is also an environment variable: `models_dir` is `HYPERSINH_MODELS_DIR`."""

from pathlib import Path
from typing import Annotated, Any, Literal

from platformdirs import user_cache_path, user_data_path
from pydantic import BeforeValidator, Field, PositiveFloat, PositiveInt, SecretStr, field_validator
from pydantic_settings import BaseSettings, NoDecode, SettingsConfigDict

Engine = Literal["onnx", "keras"]


def _split_commas(value: Any) -> Any:
    return [part.strip() for part in value.split(",") if part.strip()] if isinstance(value, str) else value


Names = Annotated[tuple[str, ...], NoDecode, BeforeValidator(_split_commas)]


class Settings(BaseSettings):
    model_config = SettingsConfigDict(
        env_prefix="HYPERSINH_",
        env_ignore_empty=True,
        frozen=True,
        hide_input_in_errors=True,
        use_attribute_docstrings=True,
    )

    models_dir: Path = Field(default_factory=lambda: user_data_path("hypersinh") / "models")
    """Your own models, which lie over the shipped ones."""
    cache_dir: Path = Field(default_factory=lambda: user_cache_path("hypersinh"))
    """Where a training run keeps its checkpoints until it succeeds, and where tuning keeps its studies."""
    only: Names = ()
    """Offer just these models."""
    text_models: Names = ("sentiment", "emotion", "topic")
    """The models that read a text when a request names none."""
    image_model: str = "expression"
    """The model that reads an image when a request names none."""
    date_order: Literal["day-first", "month-first"] | None = None
    """How to read a journal's dates such as 03/04/2026, when no other date in it tells."""
    engine: Engine = "onnx"
    """Run each model's ONNX copy, or its Keras file."""
    threads: PositiveInt | None = None
    """Threads for one request. By default all cores for sentences, and the worker's share of them for an image."""

    host: str = "127.0.0.1"
    """The address to listen on."""
    port: int = Field(default=8000, ge=0, le=65535)
    """The port to listen on."""
    workers: PositiveInt | None = None
    """Worker processes. By default one a core, up to 8."""
    idle_seconds: PositiveInt = 30
    """How long a client may be silent, between requests or within one."""
    hang_seconds: PositiveInt = 120
    """A worker is replaced when a request has run this long beyond ten times its expected time."""
    api_key: SecretStr | None = None
    """The bearer key for `/v1` and `/metrics`."""
    allowed_hosts: Names = ()
    """Host names to answer to, besides loopback."""

    max_body_bytes: PositiveInt = 25 * 2**20
    """Bytes in a request body."""
    max_json_values: PositiveInt = 250_000
    """Strings and list items in a JSON body."""
    max_unpacked_bytes: PositiveInt = 50 * 2**20
    """Bytes in a Word or Excel file, once unpacked."""
    max_text_characters: PositiveInt = 200_000
    """Characters in one text."""
    max_request_characters: PositiveInt = 1_000_000
    """Characters in one request, after decompression."""
    max_request_sentences: PositiveInt = 40_000
    """Sentences in one request."""
    max_image_megapixels: PositiveFloat = 60
    """Megapixels in one image."""
    max_request_megapixels: PositiveFloat = 250
    """Megapixels in one request."""
    max_batch_items: PositiveInt = 256
    """Texts or images in one batch."""
    max_turns: PositiveInt = 10_000
    """Turns in a transcript, or entries in a journal."""
    max_frames: PositiveInt = 1_000
    """Frames sent with a transcript."""

    @field_validator("api_key")
    @classmethod
    def _sendable(cls, key: SecretStr | None) -> SecretStr | None:
        """A key read from a file often ends in a line break, which no header can carry."""
        if key is None:
            return None
        text = key.get_secret_value().strip()
        if not (text and text.isascii() and text.isprintable()):
            raise ValueError("a key must be printable ASCII, and not blank")
        return SecretStr(text)
