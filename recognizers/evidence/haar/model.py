"""A trained `Haar` model and its file."""

from pathlib import Path

import numpy as np
from attrs import evolve, fields, frozen

from recognizers.errors import InputError
from recognizers.evidence.haar.boxes import PARAMETERS, POINTS, SMALLEST, WEIGHT
from recognizers.evidence.haar.lanes import LANES
from recognizers.model_files import load_arrays, save_arrays

_KIND, _VERSION = "Haar", 1


@frozen(eq=False)
class Mixture:
    """One terminal's features, laid out as in `HaarScene`."""

    corners: np.ndarray
    factors: np.ndarray
    densities: np.ndarray
    bias: float
    sizes: np.ndarray  # float64[n, 2]: widths and heights worth scanning, in working pixels

    def scaled(self, factor: float, shift: float = 0.0) -> "Mixture":
        """The mixture whose evidence is `factor * (this one's + shift)`."""
        densities = self.densities.copy()
        densities[:, WEIGHT] *= factor
        return evolve(self, densities=densities, bias=factor * (self.bias + shift))


@frozen(eq=False)
class HaarModel:
    mixtures: dict[str, Mixture]

    def mixture(self, terminal: str, channel: int) -> Mixture | None:
        in_order = list(self.mixtures.values())
        return self.mixtures.get(terminal, in_order[channel] if channel < len(in_order) else None)

    def save(self, path: Path) -> None:
        arrays = {
            f"{part.name}_{number}": getattr(mixture, part.name)
            for number, mixture in enumerate(self.mixtures.values())
            for part in fields(Mixture)
        }
        save_arrays(path, _KIND, _VERSION, arrays | {"terminals": list(self.mixtures)})

    @classmethod
    def load(cls, path: Path) -> "HaarModel":
        arrays = load_arrays(path, _KIND, _VERSION)
        try:
            return cls({str(name): _mixture(arrays, n) for n, name in enumerate(arrays["terminals"])})
        except (KeyError, TypeError, ValueError):
            raise InputError(f"{path}: the {_KIND} model is damaged") from None


def _mixture(arrays: dict[str, np.ndarray], number: int) -> Mixture:
    """Kernels do not check bounds, so nothing from a file reaches them unchecked."""
    corners = arrays[f"corners_{number}"].astype(np.uint8).reshape(-1, 8)
    factors = arrays[f"factors_{number}"].astype(np.float32).reshape(len(corners), 2)
    densities = arrays[f"densities_{number}"].astype(np.float32).reshape(len(corners), PARAMETERS, LANES)
    bias = float(arrays[f"bias_{number}"])
    sizes = arrays[f"sizes_{number}"].astype(np.float64).reshape(-1, 2)
    is_finite = all(np.isfinite(part).all() for part in (factors, densities, bias, sizes))
    if not (is_finite and corners.max() < POINTS and sizes.min() >= SMALLEST):
        raise ValueError
    return Mixture(corners, factors, densities, bias, sizes)
