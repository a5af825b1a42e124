"""Writes YuNet, the face detector of libfacedetection, as ONNX. `hypersinh.vision.faces` describes its output.

The weights are read from the library's own Linux build and are not trained further. That build is not used for
serving, because it is slower than ONNX Runtime and needs an x86 processor.
"""

import ctypes
import math
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import helper, numpy_helper

from hypersinh.arrays import Floats
from hypersinh.settings import Settings
from hypersinh.vision.faces import DETECTOR_FILE

from ...console import say
from ...publishing.saving import OPSET
from ..sources import YUNET, YUNET_FILES

STAGES = ((16, 16, 32), (32, 32, 64), (64, 64, 64), (64, 64, 64), (64, 64, 64))  # channels in, between and out
# Blue, green and red for each unit of grey. YuNet misses small faces in plain grey, and finds them in this tint.
TINT = np.array([0.65, 0.9, 1.4], np.float32)
HEADS = {"cls": 1, "obj": 1, "bbox": 4, "kps": 10}


def rebuild(name: str, data: Path, settings: Settings) -> None:
    library = ctypes.CDLL(str(YUNET.locate(data).resolve() / YUNET_FILES[0]))

    def read(array: str, *shape: int) -> Floats:
        return np.array((ctypes.c_float * math.prod(shape)).in_dll(library, array), np.float32).reshape(shape)

    settings.models_dir.mkdir(mode=0o700, parents=True, exist_ok=True)
    onnx.save(yunet(read), file := settings.models_dir / DETECTOR_FILE.name)
    say(f"Saved {file}. To use it, copy it over {DETECTOR_FILE}")


def yunet(read: Callable[..., Floats]) -> onnx.ModelProto:
    """`read(name, *shape)` gives one of the library's arrays of weights."""
    nodes: list[onnx.NodeProto] = []

    def node(kind: str, *inputs: str | Floats, **attributes: Any) -> str:
        """Adds an operation on earlier nodes or on arrays, and returns its name."""
        names = [i if isinstance(i, str) else node("Constant", value=numpy_helper.from_array(i)) for i in inputs]
        nodes.append(helper.make_node(kind, names, [name := f"n{len(nodes)}"], **attributes))
        return name

    def separable(values: str, name: str, before: int, after: int) -> str:
        values = node("Conv", values, read(f"{name}_pw_weight", after, before, 1, 1), read(f"{name}_pw_bias", after))
        kernel = read(f"{name}_dw_weight", 1, 3, 3, after).transpose(3, 0, 1, 2)
        return node("Conv", values, kernel, read(f"{name}_dw_bias", after), group=after, pads=[1] * 4)

    # A filter's 27 weights are stored in 32 places. Summed over the colours, they read a tinted grey picture.
    kernel = read("backbone__model0_pw_weight", 16, 32)[:, :27].reshape(16, 1, 3, 3, 3) @ TINT
    values = node("Conv", "picture", kernel, read("backbone__model0_pw_bias", 16), pads=[1] * 4, strides=[2, 2])
    features = [node("Relu", separable(node("Relu", values), "backbone__model0_dp", 16, 16))]
    for stage, (before, between, after) in enumerate(STAGES, 1):
        values = features[-1] if stage == 2 else node("MaxPool", features[-1], kernel_shape=[2, 2], strides=[2, 2])
        values = node("Relu", separable(values, f"backbone__model{stage}_dp1", before, between))
        features.append(node("Relu", separable(values, f"backbone__model{stage}_dp2", between, after)))

    grids = []
    for level in (2, 1, 0):
        own = features.pop()
        values = own if level == 2 else node("Add", own, node("Resize", values, "", np.array([1, 1, 2, 2], "f")))
        values = node("Relu", separable(values, f"neck__lateral_convs__{level}", 64, 64))
        heads = [separable(values, f"bbox_head__multi_level_{head}__{level}", 64, n) for head, n in HEADS.items()]
        grids.append(node("Flatten", node("Concat", *heads, axis=1), axis=2))

    picture = helper.make_tensor_value_info("picture", onnx.TensorProto.FLOAT, [1, 1, "height", "width"])
    cells = helper.make_tensor_value_info(node("Concat", *grids, axis=1), onnx.TensorProto.FLOAT, [16, "cells"])
    graph = helper.make_graph(nodes, "YuNet", [picture], [cells])
    return helper.make_model_gen_version(graph, opset_imports=[helper.make_opsetid("", OPSET)])
