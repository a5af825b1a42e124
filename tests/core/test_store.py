import errno
import json
import os
import shutil
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hypersinh.errors import BrokenModelError, InputError, UnknownModelError
from hypersinh.store.folders import ENCODERS, POINTER_FILE, Store, encoder_checksum
from hypersinh.store.manifest import ENCODER_FILES, EncoderFeatures
from tests.support import tiny_models


def rewrite(version, change):
    file = version.folder / "manifest.json"
    fields = json.loads(file.read_bytes())
    change(fields)
    file.write_text(json.dumps(fields))


@pytest.fixture
def shipped_dir(tmp_path):
    return tmp_path / "shipped"


@pytest.fixture
def store(models_dir, shipped_dir):
    return Store(models_dir, shipped_dir)


@pytest.fixture
def ship(tiny_networks, shipped_dir):
    return lambda kind: tiny_models.publish(tiny_networks, shipped_dir, kind, live=False)


def history(store, name="mood"):
    return [f"{version.source}:{version.number}" for version in store.history(name)]


def staged_model(folder):
    for file in ("model.keras", "model.onnx"):
        (folder / file).write_bytes(b"weights")
    return folder


def test_reading_creates_nothing(store, models_dir):
    assert store.names() == []
    assert store.live("mood") is None
    assert not models_dir.exists()


def test_publishing_and_going_live_are_separate_steps(store, publish):
    version = publish("mood", live=False)
    assert store.versions("mood") == [version]
    assert store.live("mood") is None
    store.use(version)
    assert store.live("mood") == version


def test_the_users_folder_is_private(publish, models_dir):
    publish("mood")
    assert models_dir.stat().st_mode & 0o077 == 0


def test_a_users_version_lies_over_the_shipped_one(store, ship, publish, shipped_dir):
    ship("mood")
    before = sorted(shipped_dir.rglob("*"))
    version = publish("mood", live=False)
    assert history(store) == ["shipped:1"]
    store.use(version)
    assert history(store) == ["user:1", "shipped:1"]
    assert sorted(shipped_dir.rglob("*")) == before


@given(st.lists(st.integers(1, 4), min_size=1, max_size=8))
def test_history_is_in_order_of_last_use(tmp_path_factory, uses):
    store = Store(tmp_path_factory.mktemp("user"))
    for _ in range(4):
        with store.staging() as folder:
            store.publish("mood", staged_model(folder), tiny_models.MANIFESTS["mood"])
    for number in uses:
        store.use(store.find("mood", str(number)))
    assert history(store) == [f"user:{number}" for number in dict.fromkeys(reversed(uses))]


def test_a_pointer_follows_an_upgrade_that_replaces_its_shipped_version(store, ship):
    old = ship("mood")
    store.use(store.find("mood", "shipped"))
    ship("mood")
    shutil.rmtree(old.folder)
    assert history(store) == ["shipped:2"]


def test_deleting_every_users_version_brings_back_the_shipped_one(store, ship, publish):
    version = publish("mood")
    ship("mood")
    shutil.rmtree(version.folder)
    assert history(store) == ["shipped:1"]


def test_a_deleted_versions_number_is_not_reused(store, publish):
    publish("mood")
    shutil.rmtree(publish("mood").folder)
    assert publish("mood", live=False).number == 3
    assert history(store) == ["user:1"]


def test_runs_that_finish_together_get_their_own_numbers(publish, store):
    with ThreadPoolExecutor(6) as pool:
        numbers = sorted(version.number for version in pool.map(publish, ["mood"] * 6))
    assert numbers == [1, 2, 3, 4, 5, 6]
    assert len(history(store)) == 6


@pytest.mark.parametrize(
    ("wanted", "found"), [(None, "user:1"), ("1", "user:1"), ("user", "user:2"), ("shipped", "shipped:1")]
)
def test_find(store, ship, publish, wanted, found):
    ship("mood")
    publish("mood")
    publish("mood", live=False)
    assert str(store.find("mood", wanted)) == f"mood {found}"


def test_find_lists_the_choices(store, publish):
    publish("mood")
    with pytest.raises(UnknownModelError, match="Its versions are: user:1"):
        store.find("mood", "7")
    with pytest.raises(UnknownModelError, match="The models are: mood"):
        store.find("moods")


@pytest.mark.parametrize("name", ["", "..", "../mood", "a/b", ".hidden", "_encoders", "x" * 65, "mood\n"])
def test_a_name_cannot_leave_the_folder(store, name):
    with store.staging() as folder, pytest.raises(InputError, match="name is up to 64"):
        store.publish(name, staged_model(folder), tiny_models.MANIFESTS["mood"])


def test_stray_files_and_folders_are_not_versions(store, publish, models_dir):
    publish("mood")
    for stray in ("mood/1 copy", "mood/01", "mood/٢", "notes/old", ".staging-x/3"):
        (models_dir / stray).mkdir(parents=True)
    (models_dir / "README.txt").touch()
    assert store.names() == ["mood"]
    assert [version.number for version in store.versions("mood")] == [1]


@pytest.mark.parametrize("file", ["model.keras", "model.onnx", "manifest.json"])
def test_a_truncated_file_is_named_and_cannot_go_live(store, publish, file):
    first, second = publish("mood"), publish("mood")
    os.truncate(second.folder / file, 100)
    assert store.live("mood") == first
    with pytest.raises(BrokenModelError, match=f"mood user:2: {file}"):
        store.use(second)


def test_a_later_format_is_refused(store, publish):
    version = publish("mood")
    rewrite(version, lambda fields: fields.update(format_version=3))
    with pytest.raises(BrokenModelError, match="newer release"):
        store.verify(version)


@pytest.mark.parametrize(
    "change",
    [
        lambda fields: fields["thresholds"].update(money=0.9),
        lambda fields: fields["labels"].reverse(),
        lambda fields: fields.pop("checksum"),
        lambda fields: fields.update(format_version=1),
    ],
)
def test_a_changed_manifest_is_broken(store, publish, change):
    first, second = publish("worry"), publish("worry")
    rewrite(second, change)
    with pytest.raises(BrokenModelError, match=r"manifest\.json is unreadable, damaged"):
        store.verify(second)
    assert store.live("worry") == first


@pytest.mark.parametrize(("threshold", "opens"), [(0.578, True), (1.578, False)])
def test_a_format_1_manifest_is_held_to_its_ranges(store, publish, threshold, opens):
    version = publish("worry")
    rewrite(version, lambda f: (f.pop("checksum"), f.update(format_version=1), f["thresholds"].update(money=threshold)))
    assert (store.live("worry") == version) == opens


def test_use_mends_a_damaged_pointer(store, publish, models_dir):
    version = publish("mood")
    (models_dir / "mood" / POINTER_FILE).write_text("[[")
    with pytest.raises(BrokenModelError, match="hypersinh models use mood"):
        store.live("mood")
    store.use(version)
    assert store.live("mood") == version


def test_a_full_disk_publishes_nothing(store, publish, models_dir, monkeypatch):
    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    first = publish("mood")
    monkeypatch.setattr(os, "fsync", full)
    with pytest.raises(OSError, match="No space"):
        publish("mood")
    assert store.versions("mood") == [first] == store.history("mood")
    assert not list(models_dir.glob(".staging-*"))


def test_only_old_leftovers_of_killed_runs_are_swept(publish, models_dir):
    old, recent = models_dir / ".staging-old", models_dir / ".staging-recent"
    old.mkdir(parents=True)
    recent.mkdir()
    os.utime(old, (0, 0))
    publish("mood")
    assert list(models_dir.glob(".staging-*")) == [recent]


def test_a_users_head_keeps_its_encoder_through_an_upgrade(store, shipped_dir, tmp_path):
    (encoder := tmp_path / "encoder").mkdir()
    for file in ENCODER_FILES:
        (encoder / file).write_text(file)
    checksum = encoder_checksum(encoder)
    shutil.copytree(encoder, shipped_dir / ENCODERS / checksum)
    manifest = tiny_models.MANIFESTS["mood"].model_copy(update={"preparation": EncoderFeatures(encoder=checksum)})
    with store.staging() as folder:
        version = store.publish("head", staged_model(folder), manifest)

    shutil.rmtree(shipped_dir)
    store.use(version)
    assert store.names() == ["head"]
    assert store.live("head") == version

    (store.encoder_folder(checksum) / ENCODER_FILES[0]).write_text("damaged")
    with pytest.raises(BrokenModelError, match=f"Encoder {checksum}"):
        store.verify(version)
