"""The models being served, kept in step with the folders on disk."""

import logging
import threading
import time
from collections.abc import Hashable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from weakref import WeakValueDictionary

from hypersinh.cores import usable_cores
from hypersinh.engines import KerasNetwork, Network, OnnxNetwork
from hypersinh.errors import BrokenModelError, HypersinhError, UnknownModelError
from hypersinh.settings import Settings
from hypersinh.store.folders import Store, Version
from hypersinh.store.manifest import KERAS_FILE, ONNX_FILE, EncoderFeatures
from hypersinh.store.model import Model
from hypersinh.text.encoder import Encoder

REFRESH_SECONDS = 1.0

log = logging.getLogger("hypersinh")


@dataclass(frozen=True)
class Snapshot:
    """What one request sees from start to end."""

    models: Mapping[str, Model] = field(default_factory=dict)
    problems: Mapping[str, str] = field(default_factory=dict)
    """Why a name's live version is not being served. An earlier version may be standing in."""

    def get(self, name: str, field: str = "model") -> Model:
        if name in self.models:
            return self.models[name]
        if name in self.problems:
            raise BrokenModelError(self.problems[name], field)
        raise UnknownModelError(f"No such model is on. The models are: {', '.join(self.models) or 'none'}.", field)


class Catalogue:
    def __init__(self, settings: Settings, store: Store | None = None) -> None:
        self.store = store or Store(settings.models_dir)
        self._settings = settings
        self._threads = settings.threads or usable_cores()
        self._encoders: WeakValueDictionary[str, Encoder] = WeakValueDictionary()
        self._loaded: dict[tuple[Version, Hashable], Model | str] = {}
        self._snapshot = Snapshot()
        self._refreshing = threading.Lock()
        self._fresh_until = 0.0
        self._watching = False

    def snapshot(self) -> Snapshot:
        if not self._watching and time.monotonic() > self._fresh_until:
            self.refresh()
        return self._snapshot

    def watch(self) -> None:
        """Load now, and from then on in the background, so that no request waits for a reload."""
        self.refresh()
        self._watching = True
        threading.Thread(target=self._keep_refreshing, name="catalogue", daemon=True).start()

    def refresh(self) -> None:
        with self._refreshing:
            models: dict[str, Model] = {}
            problems: dict[str, str] = {}
            loaded: dict[tuple[Version, Hashable], Model | str] = {}
            for name in self.store.names():
                if self._settings.only and name not in self._settings.only:
                    continue
                try:
                    history = self.store.history(name)
                except BrokenModelError as error:
                    problems[name] = str(error)
                    history = [model.version for model in self._snapshot.models.values() if model.version.name == name]
                for version in history:
                    key = version, _fingerprint(version.folder)
                    outcome = loaded[key] = self._loaded.get(key) or self._try_to_load(version)
                    if isinstance(outcome, Model):
                        models[name] = outcome
                        break
                    problems.setdefault(name, outcome)
            for problem in set(problems.values()) - set(self._snapshot.problems.values()):
                log.error("%s", problem)
            self._loaded, self._snapshot = loaded, Snapshot(models, problems)
            self._fresh_until = time.monotonic() + REFRESH_SECONDS

    def load(self, version: Version) -> Model:
        """Verify, open and warm up any version, live or not."""
        manifest = version.verified_manifest()
        preparation = manifest.preparation
        encoder = self.encoder(preparation.encoder) if isinstance(preparation, EncoderFeatures) else None
        network: Network
        if self._settings.engine == "keras":
            network = KerasNetwork(version.folder / KERAS_FILE)
        else:  # a text model's own network is too small to gain from threads
            network = OnnxNetwork(version.folder / ONNX_FILE, 1 if manifest.input == "text" else self._threads)
        model = Model(version, manifest, network, encoder)
        model.warm_up()
        return model

    def encoder(self, checksum: str) -> Encoder:
        """One instance for all the heads that name it."""
        encoder = self._encoders.get(checksum) or Encoder(self.store.encoder_folder(checksum), self._threads)
        self._encoders[checksum] = encoder
        return encoder

    def _try_to_load(self, version: Version) -> Model | str:
        try:
            return self.load(version)
        except HypersinhError as error:
            return str(error)
        except Exception as error:  # whatever one model does, the others keep serving
            return f"Model {version} does not run ({type(error).__name__})."

    def _keep_refreshing(self) -> None:
        while True:
            time.sleep(REFRESH_SECONDS)
            try:
                self.refresh()
            except OSError as error:
                log.error("The models folder cannot be read: %s", error.strerror)


def _fingerprint(folder: Path) -> Hashable:
    """Changes when a file does, so that checksums are not recomputed every second."""
    try:
        return frozenset((file.name, (stat := file.stat()).st_size, stat.st_ctime_ns) for file in folder.iterdir())
    except OSError:
        return None
