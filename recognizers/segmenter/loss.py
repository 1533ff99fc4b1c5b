"""What the network should say about a crop, and how far it is from that."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from recognizers.evidence.layout import CENTRE, INSIDE, MAPS_PER_CLASS, SIDES, STRIDE
from recognizers.segmenter.crops import CELLS, Crop

_MIDDLES = np.arange(CELLS, dtype=np.float32) + 0.5
_USUAL_CELLS = 30  # a box of this area has weight 1 in each cell
_SHARE = 6  # the map of each cell's weight follows the maps of the layout


def _targets(crop: Crop, classes: int) -> np.ndarray:
    maps = np.zeros((classes, MAPS_PER_CLASS + 1, CELLS, CELLS), np.float32)
    maps[:, _SHARE] = 1
    areas = (crop.boxes[:, 3] - crop.boxes[:, 1]) * (crop.boxes[:, 4] - crop.boxes[:, 2])
    for number in np.argsort(-areas):
        label, left, top, right, bottom = crop.boxes[number]
        rows = slice(int(top), min(int(np.ceil(bottom)), CELLS))
        columns = slice(int(left), min(int(np.ceil(right)), CELLS))
        x, y = _MIDDLES[None, columns], _MIDDLES[rows, None]
        patch = maps[int(label), :, rows, columns]
        across = np.minimum(x + 0.5, right) - np.maximum(x - 0.5, left)
        patch[INSIDE] += across * (np.minimum(y + 0.5, bottom) - np.maximum(y - 0.5, top))
        offset = ((2 * x - left - right) / max(right - left, 2)) ** 2
        offset = offset + ((2 * y - top - bottom) / max(bottom - top, 2)) ** 2
        centre = np.exp(-2 * (offset - offset.min())) * (offset <= max(1, offset.min()))
        own = centre > patch[CENTRE]
        patch[CENTRE][own] = centre[own]
        for side, distance in zip(patch[SIDES], (x - left, y - top, right - x, bottom - y), strict=True):
            np.copyto(side, np.maximum(distance, 0.05), where=own)
        patch[_SHARE][own] = min((_USUAL_CELLS / areas[number]) ** 0.75, 4)
    if crop.mask is not None:
        for label in np.flatnonzero(np.bincount(crop.mask.ravel())[1:]):
            inside = (crop.mask == label + 1).reshape(CELLS, STRIDE, CELLS * STRIDE).sum(1, dtype=np.uint8)
            maps[label, INSIDE] = inside.reshape(CELLS, CELLS, STRIDE).sum(2) / STRIDE**2
    np.minimum(maps[:, INSIDE], 1, out=maps[:, INSIDE])
    return maps


def loss(output: Tensor, crops: Sequence[Crop], importance: Tensor) -> Tensor:
    """`importance` weighs the classes; one that has none is not trained."""
    classes = len(importance)
    truth = torch.from_numpy(np.stack([_targets(crop, classes) for crop in crops]))
    output = output.float().contiguous()
    maps = output[:, :-1].unflatten(1, (classes, MAPS_PER_CLASS))
    weight = importance.view(1, -1, 1, 1)

    central = (truth[:, :, CENTRE] > 0).nonzero(as_tuple=True)
    wanted, said = truth.movedim(2, -1)[central], maps.movedim(2, -1)[central]
    overlap = _overlap(said[:, SIDES].clamp(max=6).exp(), wanted[:, SIDES])
    share = wanted[:, CENTRE] * wanted[:, _SHARE] * importance[central[1]]
    total = 0.5 * share.sum() + 60 * len(crops)  # steadier than the batch's own count
    box_loss = (share * -overlap.clamp(min=1e-3).log()).sum() / total

    quality = truth[:, :, CENTRE].clone()
    quality[central] *= (overlap.detach() / 0.75).clamp(max=1)
    centre = maps[:, :, CENTRE]
    focus = (centre.sigmoid() - quality).abs() * truth[:, :, _SHARE] * weight
    centre_loss = (cross_entropy(centre, quality, reduction="none") * focus).sum() / total

    inside_loss = cross_entropy(maps[:, :, INSIDE], truth[:, :, INSIDE], weight) * classes
    blocked = torch.from_numpy(np.stack([crop.blocked for crop in crops]))
    return 1.5 * box_loss + 1.5 * centre_loss + 3 * inside_loss + 0.5 * cross_entropy(output[:, -1], blocked)


def drift(output: Tensor, before: Tensor, kept: Tensor) -> Tensor:
    """How far the classes that should stay as they were have moved."""
    now, then = (maps[:, :-1].float().unflatten(1, (len(kept), -1))[:, kept] for maps in (output, before))
    odds, central = [INSIDE, CENTRE], then[:, :, CENTRE, None].sigmoid() ** 2
    sides = ((now - then)[:, :, SIDES].abs() * central).sum() / (central.sum() + 100)
    return 10 * kept.sum() * cross_entropy(now[:, :, odds], then[:, :, odds].sigmoid()) + 0.3 * sides


def _overlap(first: Tensor, second: Tensor) -> Tensor:
    """Intersection over union of boxes given as distances from a common point."""

    def area(sides: Tensor) -> Tensor:
        return (sides[:, 0] + sides[:, 2]) * (sides[:, 1] + sides[:, 3])

    common = area(torch.minimum(first, second))
    return common / (area(first) + area(second) - common)
