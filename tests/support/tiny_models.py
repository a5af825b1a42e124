"""Real models, small enough to publish in every test.

mood    text, by sentence: negative ("awful"), neutral ("tuesday"), positive ("good")
worry   text, multilabel: money ("rent"), sleep ("insomnia")
colour  whole image: red, green, blue
face    face: sadness when dark, happiness when bright
concern text, multilabel: money ("rent"), sleep ("insomnia"), work ("boss"), self-harm ("overdose")
talk    text: open-question ("how"), closed-question ("did"), reflection ("sounds"), advice ("should"), plan ("will")
"""

import hashlib
import io
import shutil
import subprocess
import sys
from importlib.metadata import version
from pathlib import Path
from tempfile import mkdtemp

from filelock import FileLock
from PIL import Image

from hypersinh.store.folders import Store
from hypersinh.store.manifest import CARD_FILE, Manifest, PixelFeatures, WordFeatures

ROOT = Path(__file__).parents[2]
BUCKETS = 4096
_PLAIN = ["tuesday", "good", "awful"]
CUES = {
    "mood": {"negative": ["awful", "sad"], "neutral": ["tuesday", "ordinary"], "positive": ["good", "lovely"]},
    "worry": {"money": ["rent", "debt"], "sleep": ["insomnia", "nightmares"], None: ["tuesday", "good", "awful"]},
    "concern": {"money": ["rent"], "sleep": ["insomnia"], "work": ["boss"], "self-harm": ["overdose"], None: _PLAIN},
    "talk": {
        "open-question": ["how"],
        "closed-question": ["did"],
        "reflection": ["sounds"],
        "advice": ["should"],
        "plan": ["will"],
        "other": [*_PLAIN, "rent", "insomnia", "boss", "overdose"],
    },
}
_CONCERNS = list(filter(None, CUES["concern"]))
_WORDS = {"input": "text", "preparation": WordFeatures(buckets=BUCKETS), "unit": "sentence"}
MANIFESTS = {
    "mood": Manifest(task="multiclass", labels=list(CUES["mood"]), scores={"accuracy": 1}, **_WORDS),
    "worry": Manifest(task="multilabel", labels=["money", "sleep"], thresholds={"money": 0.5, "sleep": 0.5}, **_WORDS),
    "colour": Manifest(
        input="image", task="multiclass", labels=["red", "green", "blue"], preparation=PixelFeatures(shape=(8, 8, 3))
    ),
    "face": Manifest(
        input="face", task="multiclass", labels=["sadness", "happiness"], preparation=PixelFeatures(shape=(48, 48, 1))
    ),
    "concern": Manifest(task="multilabel", labels=_CONCERNS, thresholds=dict.fromkeys(_CONCERNS, 0.5), **_WORDS),
    "talk": Manifest(task="multiclass", labels=list(CUES["talk"]), **_WORDS),
}
_SOURCES = ("tests/support/tiny_models.py", "tests/support/tiny_networks.py", "hypersinh/activation.py")


def fitted_networks(cache):
    """A folder of network files for each kind, fitted again only when their code changes."""
    code = b"".join((ROOT / source).read_bytes() for source in (*_SOURCES, "hypersinh/text/words.py"))
    folder = cache / hashlib.sha256(code + version("keras").encode()).hexdigest()[:16]
    with FileLock(cache / "lock"):
        if not folder.exists():
            scratch = Path(mkdtemp(dir=cache))
            subprocess.run([sys.executable, "-m", "tests.support.tiny_networks", scratch], cwd=ROOT, check=True)
            scratch.rename(folder)
    return folder


def publish(networks, models_dir, kind, name=None, *, live=True, **changes):
    """Publish the next version of `name` (by default, the kind), with any changes to its manifest."""
    store = Store(models_dir)
    with store.staging() as folder:
        shutil.copytree(networks / kind, folder, dirs_exist_ok=True)
        (folder / CARD_FILE).write_text(f"# {name or kind}\n\nA tiny model for tests.\n")
        published = store.publish(name or kind, folder, MANIFESTS[kind].model_copy(update=changes))
    if live:
        store.use(published)
    return published


def picture(colour="red", size=(20, 20), format="PNG"):
    """The bytes of a plain image file."""
    file = io.BytesIO()
    Image.new("RGB", size, colour).save(file, format)
    return file.getvalue()
