"""The network: the first stages of a ResNet-18 under a light decoder."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from recognizers.evidence.layout import MAPS_PER_CLASS, SIDES

BACKBONE = "timm/resnet18.a1_in1k"
_WIDE, _NARROW = 64, 32


class Unit(nn.Module):
    """A convolution and its normalisation."""

    def __init__(
        self, before: int, after: int, size: tuple[int, int] = (3, 3), stride: int = 1, dilation: int = 1
    ) -> None:
        super().__init__()
        padding = (size[0] // 2 * dilation, size[1] // 2 * dilation)
        self.conv = nn.Conv2d(before, after, size, stride, padding, dilation, bias=False)
        self.norm: nn.Module = nn.BatchNorm2d(after)

    def forward(self, features: Tensor) -> Tensor:
        return self.norm(self.conv(features))


class Block(nn.Module):
    def __init__(self, before: int, after: int) -> None:
        super().__init__()
        self.first, self.second = Unit(before, after, stride=after // before), Unit(after, after)
        self.bypass = Unit(before, after, (1, 1), 2) if before != after else nn.Identity()

    def forward(self, features: Tensor) -> Tensor:
        return (self.second(self.first(features).relu_()) + self.bypass(features)).relu_()


class Segmenter(nn.Module):
    """From RGB in 0..1 to the maps of `recognizers.evidence.layout`."""

    def __init__(self, classes: int) -> None:
        super().__init__()
        self.classes = classes
        self.stem = Unit(3, 64, (7, 7), 2).requires_grad_(False)
        self.fine = nn.Sequential(Block(64, 64))
        self.middle = nn.Sequential(Block(64, 128), Block(128, 128))
        self.coarse = nn.Sequential(Block(128, 256), Block(256, 256))
        self.from_coarse = Unit(256, _WIDE, (1, 1))
        # Long thin kernels show each place its neighbours in the same row and column.
        self.along = Unit(_WIDE, _WIDE, (1, 7), dilation=2)
        self.down = Unit(_WIDE, _WIDE, (7, 1), dilation=2)
        self.mix_coarse = Unit(_WIDE, _WIDE)
        self.from_middle, self.mix_middle = Unit(128, _WIDE, (1, 1)), Unit(_WIDE, _WIDE)
        self.narrow = Unit(_WIDE, _NARROW, (1, 1))
        self.from_fine = Unit(64, _NARROW, (1, 1))
        self.mix_fine, self.last = Unit(_NARROW, _NARROW), Unit(_NARROW, _WIDE)
        self.head = nn.Conv2d(_WIDE, classes * MAPS_PER_CLASS + 1, 1)
        nn.init.normal_(self.head.weight, std=0.02)
        bias = torch.full((classes, MAPS_PER_CLASS), -3.0)
        bias[:, SIDES] = 1.0
        self.head.bias = nn.Parameter(torch.cat([bias.flatten(), torch.tensor([-3.0])]))

    def forward(self, image: Tensor) -> Tensor:
        fine = self.fine(functional.max_pool2d(self.stem((image - 0.45) * 4.4).relu_(), 3, 2, 1))
        middle = self.middle(fine)
        features = self.from_coarse(self.coarse(middle)).relu_()
        features = self.mix_coarse((features + self.along(features) + self.down(features)).relu_()).relu_()
        features = self.mix_middle((self.from_middle(middle) + _doubled(features)).relu_()).relu_()
        features = self.mix_fine((self.from_fine(fine) + _doubled(self.narrow(features))).relu_()).relu_()
        return self.head(self.last(features).relu_())


def _doubled(features: Tensor) -> Tensor:
    return functional.interpolate(features, scale_factor=2.0, mode="nearest")


def pretrained(classes: int) -> Segmenter:
    """A new network whose encoder has ImageNet weights, which are downloaded once."""
    from huggingface_hub import hf_hub_download
    from safetensors.torch import load_file

    weights = load_file(hf_hub_download(BACKBONE, "model.safetensors"))
    network = Segmenter(classes)

    def fill(unit: Unit, conv: str, norm: str) -> None:
        unit.conv.load_state_dict({"weight": weights[f"{conv}.weight"]})
        unit.norm.load_state_dict({key: weights[f"{norm}.{key}"] for key in unit.norm.state_dict()})

    fill(network.stem, "conv1", "bn1")
    for stage, blocks in enumerate((network.fine, network.middle, network.coarse), 1):
        for number, block in enumerate(blocks):
            name = f"layer{stage}.{number}"
            assert isinstance(block, Block)
            fill(block.first, f"{name}.conv1", f"{name}.bn1")
            fill(block.second, f"{name}.conv2", f"{name}.bn2")
            if isinstance(block.bypass, Unit):
                fill(block.bypass, f"{name}.downsample.0", f"{name}.downsample.1")
    return network
