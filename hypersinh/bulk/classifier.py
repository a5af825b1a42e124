"""Reads a batch of a bulk run. The same code runs in this process, in others, and on Ray."""

from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from functools import lru_cache
from typing import AnyStr

from hypersinh.analyser import Analyser
from hypersinh.bulk.inputs import Content, Kind
from hypersinh.errors import InputError, TooLargeError
from hypersinh.inference.model import Model
from hypersinh.results import Failure, ImageResult, TextResult
from hypersinh.settings import Settings

Outcome = TextResult | ImageResult | Failure


@dataclass(frozen=True)
class Plan:
    """All that another process needs in order to give the same results."""

    settings: Settings
    models: tuple[tuple[str, str], ...]
    """Each model's name, and what identifies its version."""
    detect: bool


class Classifier:
    def __init__(self, settings: Settings, names: Sequence[str], kinds: Collection[Kind], *, detect: bool) -> None:
        """Takes the named models or, if there are none, the defaults for these kinds of input."""
        self._analyser = Analyser(settings)
        self._analyser.catalogue.pin()
        snapshot = self._analyser.catalogue.snapshot()
        self.models = {name: snapshot.get(name) for name in names or self._defaults(kinds)}
        self._text_models = [name for name, model in self.models.items() if model.manifest.input == "text"]
        self._image_models = [name for name in self.models if name not in self._text_models]
        for kind, models in (("text", self._text_models), ("image", self._image_models)):
            if kind in kinds and not models:
                raise InputError(f"No --model reads {kind}s. See `hypersinh models list` for those that do.")
        identities = tuple((name, _identity(model)) for name, model in self.models.items())
        self.plan = Plan(settings.model_copy(update={"api_key": None}), identities, detect)

    def read(self, contents: Sequence[Content]) -> list[Outcome]:
        texts = iter(_within_limits(self._read_texts, [c for c in contents if isinstance(c, str)]))
        images = iter(_within_limits(self._read_images, [c for c in contents if isinstance(c, bytes)]))
        return [c if isinstance(c, Failure) else next(texts) if isinstance(c, str) else next(images) for c in contents]

    def _defaults(self, kinds: Collection[Kind]) -> list[str]:
        names = list(self._analyser.text("Hello.").predictions) if "text" in kinds else []
        return names + ([self._analyser.settings.image_model] if "image" in kinds else [])

    def _read_texts(self, texts: Sequence[str]) -> Sequence[Outcome]:
        return self._analyser.texts(texts, self._text_models).results

    def _read_images(self, images: Sequence[bytes]) -> Sequence[Outcome]:
        by_model = [self._analyser.images(images, name, detect=self.plan.detect).results for name in self._image_models]
        return [_merged(outcomes) for outcomes in zip(*by_model, strict=True)]


def read_in_worker(plan: Plan, contents: Sequence[Content]) -> list[str]:
    """For a worker process. Outcomes travel as JSON, which is several times quicker than pickling them."""
    return [outcome.model_dump_json() for outcome in _classifier(plan).read(contents)]


def from_json(content: Content, reply: str) -> Outcome:
    if reply.startswith('{"error"'):
        return Failure.model_validate_json(reply)
    return (TextResult if isinstance(content, str) else ImageResult).model_validate_json(reply)


@lru_cache(maxsize=1)
def _classifier(plan: Plan) -> Classifier:
    one_thread = plan.settings.model_copy(update={"threads": 1})
    classifier = Classifier(one_thread, [name for name, _ in plan.models], (), detect=plan.detect)
    if different := [name for name, _ in set(plan.models) - set(classifier.plan.models)]:
        raise InputError(f"A worker has another version of {', '.join(different)}. All need the same live models.")
    return classifier


def _within_limits(read: Callable[[Sequence[AnyStr]], Sequence[Outcome]], items: Sequence[AnyStr]) -> list[Outcome]:
    """Halves a batch that is too large for one call, until it fits or one item is to blame."""
    try:
        return list(read(items)) if items else []
    except TooLargeError as error:
        if not (half := len(items) // 2):
            return [Failure.of(error)]
        return _within_limits(read, items[:half]) + _within_limits(read, items[half:])


def _identity(model: Model) -> str:
    return f"{model.version} {model.manifest.model_dump_json(include={'checksums', 'created'})}"


def _merged(outcomes: Sequence[ImageResult | Failure]) -> ImageResult | Failure:
    """Several models' readings of one image as one. Face models all find the same faces."""
    merged = ImageResult()
    for outcome in outcomes:
        if isinstance(outcome, Failure):
            return outcome
        merged.predictions |= outcome.predictions
        for known, face in zip(merged.faces, outcome.faces, strict=False):
            known.predictions |= face.predictions
        merged.faces = merged.faces or outcome.faces
    return merged
