"""Model folders: `NAME/VERSION/`, the user's over the shipped ones, and the pointer to the live version."""

import hashlib
import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from importlib.resources import files
from pathlib import Path
from tempfile import TemporaryDirectory

from pydantic import TypeAdapter, ValidationError

from hypersinh.errors import BrokenModelError, InputError, UnknownModelError
from hypersinh.results import Source
from hypersinh.store.manifest import ENCODER_FILES, MANIFEST_FILE, EncoderFeatures, Manifest

SHIPPED = Path(str(files("hypersinh.models")))
ENCODERS = "_encoders"
POINTER_FILE = "live.json"
STAGING = ".staging-"
ABANDONED_SECONDS = 24 * 3600

_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9_.-]{0,63}")
_NUMBER = re.compile(r"[1-9][0-9]*")
_POINTER = TypeAdapter(list[tuple[Source, int]])


@dataclass(frozen=True)
class Version:
    name: str
    source: Source
    number: int
    folder: Path

    def __str__(self) -> str:
        return f"{self.name} {self.source}:{self.number}"

    def manifest(self) -> Manifest:
        try:
            return Manifest.from_json((self.folder / MANIFEST_FILE).read_bytes())
        except (OSError, ValueError):
            raise BrokenModelError(
                f"Model {self}: {MANIFEST_FILE} is unreadable, damaged or from a newer release."
            ) from None

    def verified_manifest(self) -> Manifest:
        """The manifest, once every file has matched its checksum."""
        manifest = self.manifest()
        for file in manifest.network_files:
            if checksum(self.folder / file) != manifest.checksums.get(file):
                raise BrokenModelError(f"Model {self}: {file} is missing or fails its checksum.")
        return manifest


class Store:
    def __init__(self, user: Path, shipped: Path = SHIPPED) -> None:
        self.user = user.expanduser()
        self._roots: dict[Source, Path] = {"shipped": shipped, "user": self.user}

    def names(self) -> list[str]:
        folders = (path for root in self._roots.values() for path in root.glob("*/*") if _NUMBER.fullmatch(path.name))
        return sorted(filter(_NAME.fullmatch, {folder.parent.name for folder in folders}))

    def versions(self, name: str) -> list[Version]:
        """Every version, shipped first and oldest first."""
        check_name(name)
        return [
            Version(name, source, number, root / name / str(number))
            for source, root in self._roots.items()
            for number in sorted(int(path.name) for path in (root / name).glob("*") if _NUMBER.fullmatch(path.name))
        ]

    def history(self, name: str) -> list[Version]:
        """The live version, then those that were live before it."""
        known = {(version.source, version.number): version for version in self.versions(name)}
        shipped, history = list(filter(None, [self.shipped(name)])), []
        for source, number in self._pointer(name):
            if (source, number) in known:
                history.append(known[source, number])
            elif source == "shipped":  # an upgrade has replaced it
                history += shipped
        return list(dict.fromkeys(history)) or shipped

    def shipped(self, name: str) -> Version | None:
        return next((version for version in reversed(self.versions(name)) if version.source == "shipped"), None)

    def fallbacks(self, name: str) -> list[Version]:
        """What may serve while `live.json` is damaged: the shipped version, or else the latest of the user's."""
        return sorted(self.versions(name), key=lambda version: (version.source != "shipped", -version.number))

    def live(self, name: str) -> Version | None:
        """The version that a service would answer with."""
        for version in self.history(name):
            with suppress(BrokenModelError):
                self.verify(version)
                return version
        return None

    def verify(self, version: Version) -> Manifest:
        """The manifest, once the version's files and its encoder have matched their checksums."""
        manifest = version.verified_manifest()
        if isinstance(manifest.preparation, EncoderFeatures):
            self.encoder_folder(manifest.preparation.encoder)
        return manifest

    def find(self, name: str, wanted: str | None = None) -> Version:
        """`wanted` is `2`, `user:2`, `shipped:1` or `shipped`. By default, the live or else the latest version.

        The name may hold it too, as `stress:2` does.
        """
        name, _, named = name.partition(":")
        wanted = (named or None) if wanted is None else wanted
        versions = self.versions(name)
        if not versions:
            raise UnknownModelError(f"There is no model {name!r}. The models are: {', '.join(self.names())}.")
        if wanted is None:
            return self.live(name) or versions[-1]
        for version in reversed(versions):
            if wanted in (str(version.number), version.source, f"{version.source}:{version.number}"):
                return version
        choices = ", ".join(f"{version.source}:{version.number}" for version in versions)
        raise UnknownModelError(f"Model {name!r} has no version {wanted!r}. Its versions are: {choices}.")

    def shipped_encoder(self) -> str | None:
        """The checksum of the encoder that new heads are trained on."""
        return next((folder.name for folder in (self._roots["shipped"] / ENCODERS).glob("[0-9a-f]*")), None)

    def encoder_folder(self, encoder: str) -> Path:
        """An intact copy of the encoder with this checksum."""
        for root in self._roots.values():
            if encoder_checksum(root / ENCODERS / encoder) == encoder:
                return root / ENCODERS / encoder
        raise BrokenModelError(f"Encoder {encoder}: {' or '.join(ENCODER_FILES)} is missing or fails its checksum.")

    @contextmanager
    def staging(self) -> Iterator[Path]:
        """An empty folder that readers ignore, from which a rename can publish."""
        self.user.mkdir(mode=0o700, parents=True, exist_ok=True)
        for leftover in self.user.glob(f"{STAGING}*"):  # from a run that was killed while saving
            with suppress(OSError):
                if leftover.stat().st_mtime < time.time() - ABANDONED_SECONDS:
                    shutil.rmtree(leftover)
        with TemporaryDirectory(prefix=STAGING, dir=self.user) as scratch:
            folder = Path(scratch) / "version"
            folder.mkdir()
            yield folder

    def publish(self, name: str, staged: Path, manifest: Manifest) -> Version:
        """Make a staged folder the next version of `name`. It does not go live."""
        checksums = {file: checksum(staged / file) for file in manifest.network_files}
        sealed = manifest.model_copy(update={"checksums": checksums})
        (staged / MANIFEST_FILE).write_text(sealed.to_json(), encoding="utf-8")
        if isinstance(manifest.preparation, EncoderFeatures):
            self.keep_encoder(self.encoder_folder(manifest.preparation.encoder))
        with self._lock():
            taken = [(version.source, version.number) for version in self.versions(name)]
            with suppress(BrokenModelError):  # reusing the number of a deleted version would put this one live
                taken += self._pointer(name)
            number = 1 + max((number for source, number in taken if source == "user"), default=0)
            version = Version(name, "user", number, self.user / name / str(number))
            _move_durably(staged, version.folder)
        return version

    def keep_encoder(self, folder: Path) -> str:
        """Copy an encoder to the user's folder once, so that their heads outlive an upgrade."""
        encoder = encoder_checksum(folder)
        target = self.user / ENCODERS / encoder
        with self.staging() as staged, self._lock():
            if encoder_checksum(target) != encoder:
                for file in ENCODER_FILES:
                    shutil.copyfile(folder / file, staged / file)
                shutil.rmtree(target, ignore_errors=True)
                _move_durably(staged, target)
        return encoder

    def use(self, version: Version) -> None:
        """Make a version live."""
        self.verify(version)
        with self.staging() as staged, self._lock():
            try:
                history = dict.fromkeys([version, *self.history(version.name)])
            except BrokenModelError:  # this is how a damaged pointer is mended
                history = {version: None}
            (staged / POINTER_FILE).write_bytes(_POINTER.dump_json([(v.source, v.number) for v in history]))
            _move_durably(staged / POINTER_FILE, self.user / version.name / POINTER_FILE)

    def _pointer(self, name: str) -> list[tuple[Source, int]]:
        try:
            return _POINTER.validate_json((self.user / name / POINTER_FILE).read_bytes())
        except FileNotFoundError:
            return []
        except OSError as error:
            raise BrokenModelError(f"Model {name}: the models folder cannot be read ({error.strerror}).") from None
        except ValidationError:
            raise BrokenModelError(
                f"Model {name}: {POINTER_FILE} is damaged. Choose a version with: hypersinh models use {name} VERSION"
            ) from None

    @contextmanager
    def _lock(self) -> Iterator[None]:
        from filelock import FileLock  # slow to import, and readers never lock

        with FileLock(self.user / ".lock"):
            yield


def check_name(name: str) -> str:
    if not _NAME.fullmatch(name):
        raise InputError(
            "A model's name is up to 64 letters, digits, '-', '_' and '.', and starts with a letter or digit."
        )
    return name


def checksum(file: Path) -> str:
    """SHA-256, or an empty string for a file that cannot be read."""
    try:
        with file.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError:
        return ""


def encoder_checksum(folder: Path) -> str:
    return hashlib.sha256("".join(checksum(folder / file) for file in ENCODER_FILES).encode()).hexdigest()[:16]


def _move_durably(source: Path, target: Path) -> None:
    """Rename only what is on disk, so that a power cut cannot publish half a file."""
    for path in [*source.rglob("*"), source]:
        _sync(path)
    target.parent.mkdir(exist_ok=True)
    source.replace(target)
    _sync(target.parent)


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
