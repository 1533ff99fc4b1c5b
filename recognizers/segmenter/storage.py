"""A network as an ONNX file with 8-bit weights and sums, and back again for further training."""

import copy
import logging
import tempfile
import warnings
from collections.abc import Sequence
from pathlib import Path
from types import SimpleNamespace

import onnx
import torch
from onnxruntime import quantization
from torch import Tensor, nn
from torch.nn.utils.fusion import fuse_conv_bn_eval

from recognizers.errors import InputError
from recognizers.evidence.layout import MAPS_PER_CLASS
from recognizers.evidence.onnx import METADATA_KEY, Channel, describe
from recognizers.segmenter.network import Segmenter, Unit


def to_onnx(network: Segmenter, batches: Sequence[Tensor]) -> onnx.ModelProto:
    """`batches` are typical inputs, which set the ranges of the 8-bit numbers."""
    folded = copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format)  # type: ignore[call-overload]
    for unit in folded.modules():
        if isinstance(unit, Unit) and isinstance(unit.norm, nn.BatchNorm2d):
            unit.conv, unit.norm = fuse_conv_bn_eval(unit.conv, unit.norm), nn.Identity()
    feeds = iter([{"image": image[None].contiguous().numpy()} for batch in batches for image in batch])
    with tempfile.TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):
        exact, small = Path(folder, "exact.onnx"), Path(folder, "small.onnx")
        torch.onnx.export(
            folded,
            (batches[0][:1].contiguous(),),
            exact,
            input_names=["image"],
            output_names=["maps"],
            dynamic_axes={"image": {2: "height", 3: "width"}, "maps": {2: "rows", 3: "columns"}},
            opset_version=17,
            dynamo=False,
        )
        logging.disable(logging.WARNING)  # advice on pre-processing, which folding has done
        try:
            quantization.quantize_static(
                exact,
                small,
                SimpleNamespace(get_next=lambda: next(feeds, None)),
                per_channel=True,
                reduce_range=True,  # processors without VNNI overflow on full 8-bit weights
                activation_type=quantization.QuantType.QUInt8,
                op_types_to_quantize=["Conv", "Add", "Relu", "MaxPool", "Resize"],
                nodes_to_exclude=["/head/Conv"],
                extra_options={"CalibMovingAverage": True, "CalibMovingAverageConstant": 0.1},
            )
        finally:
            logging.disable(logging.NOTSET)
        return onnx.load(small)


def described(model: onnx.ModelProto, channels: Sequence[Channel]) -> bytes:
    onnx.helper.set_model_props(model, {METADATA_KEY: describe(channels)})
    return model.SerializeToString()


def from_onnx(file: Path, channels: Sequence[int | None], batch: Tensor) -> Segmenter:
    """The stored network with these of its classes; None adds a new class."""
    stored = {
        tensor.name: torch.tensor(onnx.numpy_helper.to_array(tensor))
        for tensor in onnx.load_from_string(file.read_bytes()).graph.initializer
    }

    def restored(name: str) -> Tensor:
        if name in stored:
            return stored[name]
        steps = stored[f"{name}_quantized"]
        scale = stored.get(f"{name}_scale", stored.get(f"{name}_quantized_scale"))
        return steps * scale.view(-1, *[1] * (steps.dim() - 1))  # type: ignore[union-attr]

    network = Segmenter(len(channels)).eval()
    try:
        with torch.no_grad():
            for name, unit in network.named_modules():
                if isinstance(unit, Unit):
                    _unfold(unit, restored(f"{name}.conv.weight"), restored(f"{name}.conv.bias"))
            for name, parameter in network.head.named_parameters():
                old = restored(f"head.{name}")
                parameter[-1] = old[-1]
                for new, number in enumerate(channels):
                    if number is not None:
                        parameter.split(MAPS_PER_CLASS)[new].copy_(old.split(MAPS_PER_CLASS)[number])
            network(batch)
    except (KeyError, RuntimeError):
        raise InputError(f"{file}: cannot train this model further: its layers have been changed") from None
    return network


def _unfold(unit: Unit, weight: Tensor, bias: Tensor) -> None:
    """Set the weights, and on the next pass a normalisation that only adds the bias."""
    # The normalisation hides a filter's length, but the learning rate is right for weights of about 0.1.
    lengths = weight.flatten(1).norm(dim=1).clamp(min=1e-4) / (0.1 * weight[0].numel() ** 0.5)
    unit.conv.weight.copy_(weight / lengths.view(-1, 1, 1, 1))

    def settle(norm: nn.Module, inputs: tuple[Tensor]) -> None:
        variance, mean = torch.var_mean(inputs[0], dim=(0, 2, 3))
        state = {"running_mean": mean, "running_var": variance, "bias": bias + mean * lengths}
        norm.load_state_dict(state | {"weight": (variance + 1e-5).sqrt() * lengths}, strict=False)
        hook.remove()

    hook = unit.norm.register_forward_pre_hook(settle)
