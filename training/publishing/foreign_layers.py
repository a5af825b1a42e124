"""What an imported model's layers say of the pixels that it expects, and stand-ins for those that ONNX cannot take."""

from typing import Any

import keras
import numpy as np
from keras import layers

from hypersinh.activation import Tensor

IMAGENET_MEAN, IMAGENET_SPREAD = np.array([0.485, 0.456, 0.406]), np.array([0.229, 0.224, 0.225])
HALF_PRECISION = ("float16", "bfloat16")
PIXEL_RANGES: dict[str, tuple[Any, Any]] = {
    "0-255": (1, 0),
    "0-1": (1 / 255, 0),
    "-1-1": (1 / 127.5, -1),
    "torch": ((1 / 255 / IMAGENET_SPREAD).tolist(), (-IMAGENET_MEAN / IMAGENET_SPREAD).tolist()),
    "caffe": (1, [-103.939, -116.779, -123.68]),  # blue, green, red
}
"""The scale and offset of each. The last two are those of Keras' `preprocess_input`."""
APPLICATIONS = {
    "conv2_block1_concat": "torch",  # DenseNet
    "_stage_0_block_0_layer_scale": "torch",  # ConvNeXt
    "conv2_block1_preact_bn": "-1-1",  # ResNetV2
    "conv2_block1_0_bn": "caffe",  # ResNet
    "block2_sepconv1": "-1-1",  # Xception
    "block5_conv3": "caffe",  # VGG
    "conv_dw_1": "-1-1",  # MobileNet
    "expanded_conv_depthwise": "-1-1",  # MobileNetV2 and V3
    "block1a_project_conv": "-1-1",  # EfficientNetV2
    "mixed0": "-1-1",  # InceptionV3
    "mixed_5b": "-1-1",  # InceptionResNetV2
    "stem_bn1": "-1-1",  # NASNet
}
"""How one layer's name ends in each Keras application, and the pixels that it takes if it prepares none itself."""


def leaves(model: Any) -> list[Any]:
    """Layers and bare operations, from input to output, through any nested models."""
    steps = model.operations if isinstance(model, keras.Function) else model.layers
    return [leaf for step in steps for leaf in (leaves(step) if isinstance(step, keras.Model) else [step])]


def expected_pixels(model: Any) -> str:
    steps = leaves(model)
    for step in steps:
        if isinstance(step, layers.Rescaling):
            return "0-1" if np.min(step.scale) > 1 else "0-255"
        if isinstance(step, layers.Normalization) and np.max(step.mean) > 1:
            return "0-255"
        if isinstance(step, layers.Normalization):
            return "0-1"
        if not isinstance(step, layers.Layer) and type(step).__name__ in ("TrueDivide", "Divide", "Add", "Subtract"):
            return "0-255"  # `preprocess_input` was applied inside the model
        if isinstance(step, layers.Conv2D | layers.SeparableConv2D | layers.DepthwiseConv2D | layers.Dense):
            break
    known = (pixels for end, pixels in APPLICATIONS.items() if any(step.name.endswith(end) for step in steps))
    return next(known, "0-1") if model.input_shape[-1] == 3 else "0-1"


def scale_pixels(pixels: Tensor, expected: str) -> Tensor:
    return layers.Rescaling(*PIXEL_RANGES[expected])(keras.ops.flip(pixels, -1) if expected == "caffe" else pixels)


def exportable(model: Any) -> Any:
    """The same function in float32, from layers that ONNX can take."""
    if all(map(_is_plain, leaves(model))):
        return model
    how = {} if isinstance(model, keras.Sequential) else {"call_function": _with_constants}
    return keras.models.clone_model(model, clone_function=_stand_in, **how)


def _is_plain(step: Any) -> bool:
    if not isinstance(step, layers.Layer) or isinstance(step, layers.Normalization):
        return False
    return step.compute_dtype not in HALF_PRECISION and not _is_depthwise(step)


def _with_constants(step: Any, *arguments: Any, **options: Any) -> Tensor:
    """A loaded tensor, such as the mean that `preprocess_input` subtracts, would become an input of the ONNX graph."""
    return step(*(np.asarray(value) if keras.ops.is_tensor(value) else value for value in arguments), **options)


def _stand_in(layer: Any) -> Any:
    if isinstance(layer, keras.Model):
        return exportable(layer)
    if getattr(layer, "compute_dtype", None) in HALF_PRECISION:
        layer.dtype_policy = "float32"
    if isinstance(layer, layers.Normalization):
        return _as_rescaling(layer)
    return _as_depthwise(layer) if _is_depthwise(layer) else layer


def _is_depthwise(layer: Any) -> bool:
    return type(layer) is layers.Conv2D and 1 < layer.groups == layer.filters and layer.kernel.shape[2] == 1


def _as_depthwise(layer: Any) -> Any:
    """Keras compiles a grouped convolution, as in ConvNeXt, into a call that the converter cannot open."""
    kept = ("kernel_size", "strides", "padding", "data_format", "dilation_rate", "activation", "use_bias", "name")
    copy = layers.DepthwiseConv2D(**{name: getattr(layer, name) for name in kept})
    copy.build(layer.input.shape)
    kernel, *bias = layer.get_weights()
    copy.set_weights([kernel.swapaxes(2, 3), *bias])
    return copy


def _as_rescaling(layer: Any) -> Any:
    """A `Normalization` layer's statistics would become inputs of the ONNX graph."""
    mean, variance = (np.asarray(values, np.float64).squeeze(0) for values in (layer.mean, layer.variance))
    spread = np.maximum(np.sqrt(variance), keras.config.epsilon())
    scale, offset = (spread, mean) if layer.invert else (1 / spread, -mean / spread)
    return layers.Rescaling(scale.tolist(), offset.tolist(), name=layer.name)
