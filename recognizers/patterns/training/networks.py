"""The two labelling networks in PyTorch, and their export."""

import copy
import io
import warnings

import torch
from torch import Tensor, nn
from torch.nn import functional


def _layer(before: int, after: int, stride: int = 1) -> nn.Sequential:
    return nn.Sequential(nn.Conv2d(before, after, 3, stride, 1, bias=False), nn.BatchNorm2d(after), nn.ReLU())


class Labeller(nn.Module):
    """A small U-Net. It gives each channel's log-odds against the background."""

    def __init__(
        self, planes: int, stride: int, widths: tuple[int, int, int], channels: int, depth: int
    ) -> None:
        super().__init__()
        near, middle, far = widths
        window = nn.Conv2d(planes, near, 4, stride, (4 - stride) // 2, bias=False)
        with torch.no_grad():  # most windows start blind to exposure
            window.weight[2:] -= window.weight[2:].mean((1, 2, 3), keepdim=True)
        self.near = nn.Sequential(window, nn.BatchNorm2d(near), nn.ReLU(), _layer(near, near))
        self.middle = nn.Sequential(_layer(near, middle, 2), _layer(middle, middle))
        self.far = nn.Sequential(_layer(middle, far, 2), _layer(far, far), nn.Conv2d(far, middle, 1))
        self.back = nn.Sequential(_layer(middle, middle), nn.Conv2d(middle, near, 1))
        self.out = nn.Sequential(
            *(_layer(near, near) for _ in range(depth)), nn.Conv2d(near, 4 * channels, 1)
        )
        nn.init.constant_(self.out[-1].bias, -2.0)  # type: ignore[arg-type]

    def forward(self, image: Tensor) -> Tensor:
        near = self.near(image)
        middle = self.middle(near)
        middle = middle + functional.interpolate(self.far(middle), scale_factor=2.0)
        near = near + functional.interpolate(self.back(middle), scale_factor=2.0)
        return functional.pixel_shuffle(self.out(near), 2)


def coarse_network(channels: int) -> Labeller:
    return Labeller(3, 4, (16, 32, 48), channels, depth=1)


def fine_network(channels: int) -> Labeller:
    return Labeller(6, 2, (32, 48, 64), channels, depth=2)


def exported(network: Labeller) -> bytes:
    """The network as an ONNX graph for images of any size."""
    example = torch.zeros(1, next(network.parameters()).shape[1], 48, 48)
    graph, sides = io.BytesIO(), {0: "count", 2: "height", 3: "width"}
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # the newer exporter needs another package, and takes far longer
        torch.onnx.export(
            copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format),  # type: ignore[call-overload]
            (example,),
            graph,  # type: ignore[arg-type]
            input_names=["image"],
            dynamic_axes={"image": sides},
            dynamo=False,
        )
    return graph.getvalue()
