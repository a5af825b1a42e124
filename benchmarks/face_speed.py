"""From JPEG bytes to result on one thread, against the `fer` package in its own environment, taking turns."""

import json
import os
import subprocess
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

import numpy as np
import typer
from PIL import Image, ImageOps

from hypersinh import Analyser
from hypersinh.training.console import markdown_table

PEER = Path(__file__).parent / "peers" / "fer_photos.py"
ONE_THREAD = dict.fromkeys(("OMP_NUM_THREADS", "TF_NUM_INTRAOP_THREADS", "TF_NUM_INTEROP_THREADS"), "1")
SMALL, LARGE = (640, 480), (4032, 3024)
GRAIN = 4  # a sensor's noise, without which an enlarged photo would be unfairly quick to decode
ROUNDS = 30
LARGE_PEER_ROUNDS = 3


def photos(portrait):
    def shot(image, size):
        pixels = np.asarray(ImageOps.pad(image, size, color="grey"), np.float32)
        grain = GRAIN * np.random.default_rng(0).standard_normal((*pixels.shape[:2], 1), np.float32)
        return Image.fromarray((pixels + grain).clip(0, 255).astype(np.uint8))

    group = Image.fromarray(np.tile(np.asarray(portrait), (2, 2, 1)))
    return {
        "640 x 480": shot(portrait, SMALL),
        "12 megapixels": shot(portrait, LARGE),
        "640 x 480, four small faces": shot(group, SMALL),
        "640 x 480, no upright face": shot(ImageOps.flip(portrait), SMALL),
    }


def main(peer_python: Path, portrait: Path, processor_time: bool = False):
    """PORTRAIT is a photo of one person. On a busy machine, use --processor-time."""
    analyser, table = Analyser(only=["expression"], threads=1), []
    clock = time.process_time if processor_time else time.perf_counter
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL, "text": True}
    with (
        TemporaryDirectory() as folder,
        subprocess.Popen([peer_python, PEER], env=os.environ | ONE_THREAD, **pipes) as peer,
    ):

        def ours(file):
            data, started = file.read_bytes(), clock()
            faces = analyser.image(data).faces
            return clock() - started, len(faces)

        def theirs(file):
            print(file, file=peer.stdin, flush=True)
            wall, processor, faces = json.loads(peer.stdout.readline())
            return processor if processor_time else wall, faces

        for title, photo in photos(Image.open(portrait).convert("RGB")).items():
            photo.save(file := Path(folder) / "photo.jpg", quality=92)
            own, peers = [], []
            for turn in range(1 + ROUNDS):
                own.append(ours(file))
                if photo.size == SMALL or turn <= LARGE_PEER_ROUNDS:
                    peers.append(theirs(file))
            own_ms, peer_ms = (1000 * median(seconds for seconds, _ in side[1:]) for side in (own, peers))
            cells = [f"{own_ms:.1f}", own[0][1], f"{peer_ms:.1f}", peers[0][1], f"{peer_ms / own_ms:.1f}x"]
            table.append([title, file.stat().st_size // 1000, *cells])
    print(markdown_table(["Photo", "kB", "hypersinh, ms", "Faces", "fer, ms", "Faces", "Speed-up"], table))


if __name__ == "__main__":
    typer.run(main)
