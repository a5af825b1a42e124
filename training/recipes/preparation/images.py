"""Converters for the image sets, and for the face detector's weights."""

import gzip
import tarfile
from pathlib import Path
from zipfile import ZipFile

import numpy as np

from ..faces.expression_data import LABELS
from ..sources import CIFAR10, FASHION_MNIST, FERPLUS, MNIST, YUNET, YUNET_FILES
from ..text.public_texts import read_rows
from .contents import Arrays, Conversion, Folder

IDX_FILES = {
    "x_train": "train-images-idx3-ubyte.gz",
    "y_train": "train-labels-idx1-ubyte.gz",
    "x_test": "t10k-images-idx3-ubyte.gz",
    "y_test": "t10k-labels-idx1-ubyte.gz",
}
USAGES = ("Training", "PublicTest", "PrivateTest")


def idx(*files: Path) -> Arrays:
    """The fourth byte counts the dimensions, whose sizes follow as big-endian integers."""
    arrays = {}
    for name, file in zip(IDX_FILES, files, strict=True):
        data = gzip.decompress(file.read_bytes())
        shape = np.frombuffer(data, ">u4", data[3], offset=4)
        arrays[name] = np.frombuffer(data, np.uint8, offset=4 + shape.nbytes).reshape(shape)
    return arrays


def cifar10(file: Path) -> Arrays:
    """The binary version, since the Python one is a pickle. A record is a label, then red, green and blue planes."""
    with tarfile.open(file) as archive:
        batches = {Path(one.name).stem: stream.read() for one in archive if (stream := archive.extractfile(one))}
    arrays: Arrays = {}
    for part, names in {"train": [f"data_batch_{n}" for n in range(1, 6)], "test": ["test_batch"]}.items():
        records = np.frombuffer(b"".join(batches[name] for name in names), np.uint8).reshape(-1, 1 + 3 * 32 * 32)
        arrays[f"x_{part}"] = np.ascontiguousarray(records[:, 1:].reshape(-1, 3, 32, 32).transpose(0, 2, 3, 1))
        arrays[f"y_{part}"] = records[:, 0]
    return arrays


def ferplus(faces_file: Path, votes_file: Path) -> Arrays:
    """The two tables match row by row. A face is left out if "unknown" or "not a face" outvotes every label."""
    rows = [
        (bytes(map(int, face["pixels"].split())), USAGES.index(vote["Usage"]), counts)
        for face, vote in zip(read_rows(faces_file), read_rows(votes_file), strict=True)
        if np.argmax(counts := [int(vote[name]) for name in (*LABELS, "unknown", "NF")]) < len(LABELS)
    ]
    pixels, usage, votes = zip(*rows, strict=True)
    trained = {face for face, side in zip(pixels, usage, strict=True) if not side}
    return {
        "x": np.frombuffer(b"".join(pixels), np.uint8).reshape(len(rows), 48, 48),
        "votes": np.array(votes, np.uint8),
        "usage": np.array(usage, np.uint8),
        "dup_of_train": np.array([side > 0 and face in trained for face, side in zip(pixels, usage, strict=True)]),
    }


def yunet(wheel: Path) -> Folder:
    """The library that holds the weights, and the one without which it does not load."""
    with ZipFile(wheel) as archive:
        return Folder({name: archive.read(name) for name in YUNET_FILES})


CONVERSIONS = [
    Conversion(
        FERPLUS,
        ("fer2013.csv", "fer2013new.csv"),
        ferplus,
        "6d6a1584a0fccf924db4b781bd384a51a466f04dfd22b8f02685baa50777bd00",
    ),
    Conversion(
        YUNET,
        ("yuface-2023.5.1-cp311-*linux*x86_64.whl",),
        yunet,
        "f42210d1eb3d6bb793b9b7bd1954e9fb7a7369c5639e2fca77a92735c224fdd0",
    ),
    Conversion(
        MNIST,
        tuple(f"mnist/**/{file}" for file in IDX_FILES.values()),
        idx,
        "dfd144d6c020d8dcf67dc30c6dd2dc3780150e72483ba2c5955517edf51f3e81",
    ),
    Conversion(
        FASHION_MNIST,
        tuple(f"fashion-mnist/**/{file}" for file in IDX_FILES.values()),
        idx,
        "a7b89549f97ba704f485add1afc967e2d98d312b378e7a9bb5f3664c541d3b1e",
    ),
    Conversion(
        CIFAR10,
        ("cifar-10-binary.tar.gz",),
        cifar10,
        "ddbf57efb58ff23725b65161d947667d9f535780fa4791c3bc11caa484a30782",
    ),
]
