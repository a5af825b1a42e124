"""The models being served, kept in step with the folders on disk."""

import logging
import math
import threading
import time
import weakref
from collections.abc import Callable, Hashable, Iterator, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import NamedTuple, TypeVar

from hypersinh.cores import usable_cores
from hypersinh.engines import KerasNetwork, Network, OnnxNetwork
from hypersinh.errors import BrokenModelError, HypersinhError, UnknownModelError
from hypersinh.inference.model import Model
from hypersinh.preparers import preparer_for
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version
from hypersinh.text.encoder import Encoder

REFRESH_SECONDS = 1.0
NAMED_VERSIONS = 8  # kept loaded beside the live ones
RETRY_SECONDS = 15.0  # a load can fail for reasons outside the model's folder: its encoder, or a lack of memory

Value = TypeVar("Value")

log = logging.getLogger("hypersinh")


class State(NamedTuple):
    """What answers to one name."""

    model: Model | None = None
    problem: str | None = None


class Attempt(NamedTuple):
    outcome: Model | str
    fingerprint: Hashable
    expires: float


class ByName(Mapping[str, Value]):
    """A mapping that looks a name up only when it is asked for."""

    def __init__(self, names: Sequence[str], look_up: Callable[[str], Value | None]) -> None:
        self._names, self._look_up = names, look_up

    def __getitem__(self, name: str) -> Value:
        if name not in self._names or (value := self._look_up(name)) is None:
            raise KeyError(name)
        return value

    def __iter__(self) -> Iterator[str]:
        return (name for name in self._names if name in self)

    def __len__(self) -> int:
        return sum(1 for _ in self)


class Snapshot:
    """What one request sees from start to end. A command loads only the models that it asks for."""

    def __init__(
        self,
        names: Sequence[str],
        state: Callable[[str], State],
        shipped: Callable[[str], Model | None],
        named: Callable[[str, str], State],
    ) -> None:
        self._names, self._named = names, named
        self.shipped = shipped
        """A name's shipped version, whether or not it is live or on."""
        self.models: Mapping[str, Model] = ByName(names, lambda name: state(name).model)
        self.problems: Mapping[str, str] = ByName(names, lambda name: state(name).problem)
        """Why a name's live version is not being served. An earlier version may be standing in."""

    def get(self, name: str, field: str = "model") -> Model:
        """The live version of `stress`, or the one named as in `stress:1` or `topic:shipped`."""
        stem, colon, wanted = name.partition(":")
        if colon and stem in self._names:
            model, problem = self._named(stem, wanted)
            if model:
                return model
            if problem:
                raise BrokenModelError(problem, field)
            raise UnknownModelError(f"Model {stem} has no such version. `hypersinh models list` shows them.", field)
        if model := self.models.get(name):
            return model
        if name in self.problems:
            raise BrokenModelError(self.problems[name], field)
        raise UnknownModelError(f"No such model is on. The models are: {', '.join(self.models) or 'none'}.", field)


class Catalogue:
    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.store = store or Store(settings.models_dir)
        self._settings = settings
        self._sentence_threads = settings.threads or usable_cores()
        self._image_threads = settings.threads or max(1, usable_cores() // (settings.workers or 1))
        self._encoders: weakref.WeakValueDictionary[str, Encoder] = weakref.WeakValueDictionary()
        self._attempts: dict[str, dict[Version, Attempt]] = {}
        self._states: dict[str, State] = {}
        self._shipped_attempts: dict[Version, Attempt] = {}
        self._named_attempts: dict[Version, Attempt] = {}
        self._naming = threading.Lock()
        self._snapshot = Snapshot([], self._state, self._shipped, self._named)
        self._loading = threading.RLock()
        self._fresh_until = 0.0
        self._watching = False

    def snapshot(self) -> Snapshot:
        if not self._watching and time.monotonic() > self._fresh_until:
            self.refresh()
        return self._snapshot

    def watch(self) -> None:
        """Load everything now, and from then on in the background, so that no request waits for a reload."""
        self._watching = True
        self.refresh()
        threading.Thread(target=_keep_refreshing, args=[weakref.ref(self)], name="catalogue", daemon=True).start()

    def pin(self) -> None:
        """Keep each model's version from its first use on, so that a long job is read by one version throughout."""
        self.refresh()
        self._fresh_until = math.inf

    def refresh(self) -> None:
        with self._loading:
            only = self._settings.only
            names = [name for name in self.store.names() if not only or name in only]
            for gone in self._states.keys() - names:
                del self._states[gone], self._attempts[gone]
            state = {name: self._state(name) for name in names}.__getitem__ if self._watching else cache(self._state)
            self._snapshot = Snapshot(names, state, cache(self._shipped), self._named)
            self._fresh_until = time.monotonic() + REFRESH_SECONDS

    def load(self, version: Version) -> Model:
        """Verify, open and warm up any version, live or not."""
        manifest = version.verified_manifest()

        def network(stem: str) -> Network:
            if self._settings.engine == "keras":
                return KerasNetwork(version.folder / f"{stem}.keras")
            if manifest.input == "text":
                return OnnxNetwork(version.folder / f"{stem}.onnx")  # too small to gain from threads
            return OnnxNetwork(version.folder / f"{stem}.onnx", self._image_threads, fixed_shape=True)

        stages = {stage: network(stage) for stage in manifest.stages}
        model = Model(version, manifest, network("model"), preparer_for(manifest.preparation, self.encoder), stages)
        model.warm_up()
        return model

    def encoder(self, checksum: str) -> Encoder:
        """One instance for all the heads that name it."""
        encoder = self._encoders.get(checksum) or Encoder(self.store.encoder_folder(checksum), self._sentence_threads)
        self._encoders[checksum] = encoder
        return encoder

    def _state(self, name: str) -> State:
        """The latest version in a name's history that loads, and what is wrong with the live one."""
        with self._loading:
            before, model, problem = self._states.get(name, State()), None, None
            try:
                history = self.store.history(name)
            except BrokenModelError as error:
                history, problem = [before.model.version] if before.model else self.store.fallbacks(name), str(error)
            attempts = {}
            for version in history:
                attempts[version] = self._attempt(version, self._attempts.get(name, {}).get(version))
                if isinstance(outcome := attempts[version].outcome, Model):
                    model = outcome
                    break
                problem = problem or outcome
            if problem and problem != before.problem:
                log.error("%s", problem)
            self._attempts[name], self._states[name] = attempts, State(model, problem)
            return self._states[name]

    def _shipped(self, name: str) -> Model | None:
        if not (version := self.store.shipped(name)):
            return None
        last = self._attempts.get(name, {}).get(version) or self._shipped_attempts.get(version)
        attempt = self._shipped_attempts[version] = self._attempt(version, last)
        return attempt.outcome if isinstance(attempt.outcome, Model) else None

    def _named(self, name: str, wanted: str) -> State:
        """Loaded on first use. With neither a model nor a problem, there is no such version."""
        try:
            version = self.store.find(name, wanted)
        except UnknownModelError:
            return State()
        with self._naming:
            last = self._named_attempts.pop(version, None) or self._attempts.get(name, {}).get(version)
            attempt = self._named_attempts[version] = self._attempt(version, last)
            for unused in list(self._named_attempts)[:-NAMED_VERSIONS]:
                del self._named_attempts[unused]
        return State(attempt.outcome) if isinstance(attempt.outcome, Model) else State(problem=attempt.outcome)

    def _attempt(self, version: Version, last: Attempt | None) -> Attempt:
        fingerprint = _fingerprint(version.folder)
        if last and last.fingerprint == fingerprint and time.monotonic() < last.expires:
            return last
        try:
            return Attempt(self.load(version), fingerprint, math.inf)
        except HypersinhError as error:
            problem = str(error)
        except Exception as error:  # whatever one model does, the others keep serving
            problem = f"Model {version} does not run ({type(error).__name__})."
        return Attempt(problem, fingerprint, time.monotonic() + RETRY_SECONDS)


def _keep_refreshing(reference: "weakref.ref[Catalogue]") -> None:
    """Ends when nothing else holds the catalogue."""
    while catalogue := reference():
        try:
            catalogue.refresh()
        except OSError as error:
            log.error("The models folder cannot be read: %s", error.strerror)
        del catalogue
        time.sleep(REFRESH_SECONDS)


def _fingerprint(folder: Path) -> Hashable:
    """Changes when a file does, so that checksums are not recomputed every second."""
    try:
        stats = [file.stat() for file in sorted(folder.iterdir())]
    except OSError:
        return None
    return tuple((stat.st_size, stat.st_ctime_ns) for stat in stats)
