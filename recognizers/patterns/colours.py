"""Labelling pixels by `Colour` terminals, in the light that the image shows."""

from collections.abc import Sequence
from typing import NamedTuple

import cv2
import numpy as np

from recognizers.evidence.looks import Colour

USUAL_REACH = 100.0  # how far, in RGB of 0..255, a pixel may be from its colour
STEEPNESS = 6.0  # log-odds of the colour itself; they fall to zero at its reach
DIMMEST = 0.4  # contrast, as a share of the declared one
THICKEST_HAZE, WRONG_COLOUR = 90, 40
LEVELS, BLOCK = 32, 12  # of each channel in the table of labels; pixels that share their light


class Light(NamedTuple):
    """A declared colour appears as `gain * colour + haze`."""

    gain: np.ndarray = np.ones(3, np.float32)
    haze: float = 0.0
    misfit: float = 0.0  # how far from the declared colours those seen still are, in RGB

    @property
    def contrast(self) -> float:
        return min(1.0, float(self.gain.mean()))

    @property
    def clarity(self) -> float:
        """From 0 to 1: how unlikely it is that other colours pass for the declared ones."""
        return self.contrast * max(0.2, 1 - self.misfit / 120)


SHADE = Light(np.full(3, 0.62, np.float32), 12.0)


class Palette:
    def __init__(self, colours: Sequence[Colour]) -> None:
        self.rgb = np.array([colour.rgb for colour in colours], np.float32)
        self.reach = np.array(
            [USUAL_REACH if c.spread is None else 2 * 255 * c.spread for c in colours], np.float32
        )

    def log_odds(self, pixels: np.ndarray, light: Light) -> np.ndarray:
        """`[colour, row, column]`, against the background."""
        lit = (pixels.astype(np.float32) - light.haze) / light.gain
        # |pixel - colour|^2, without a copy of the image for each colour
        squares = np.tensordot(-2 * self.rgb, lit, (1, 2)) + np.einsum("ijk,ijk->ij", lit, lit)
        squares += (self.rgb**2).sum(1)[:, None, None]
        # Many dull things are near a dimmed colour, so it must be met more closely.
        return STEEPNESS * (1 - squares / (light.contrast * self.reach[:, None, None] ** 2))

    def light(self, shown: np.ndarray, which: np.ndarray) -> Light:
        """The light in which the colours numbered `which` look most like these."""
        light = self._fitted(shown, self.rgb[which])
        misses = np.linalg.norm(shown - light.gain * self.rgb[which] - light.haze, axis=1)
        if misses.max() < WRONG_COLOUR or len(which) < 3:
            return light
        # One terminal is not where the reference has it: trust the others.
        rests = [np.arange(len(which)) != left_out for left_out in range(len(which))]
        lights = [self._fitted(shown[rest], self.rgb[which[rest]]) for rest in rests]
        errors = [
            np.abs(shown - each.gain * self.rgb[which] - each.haze)[rest].sum()
            for each, rest in zip(lights, rests, strict=True)
        ]
        return lights[int(np.argmin(errors))]

    @staticmethod
    def _fitted(shown: np.ndarray, declared: np.ndarray) -> Light:
        # Unknowns: a gain, a cast for each channel, and the haze; all but the gain prefer to be small.
        casts = (declared[:, :, None] * np.eye(3)).reshape(-1, 3)
        system = np.vstack(
            [np.c_[declared.ravel(), casts, np.ones(declared.size)], np.diag([20, 150, 150, 150, 0.2])]
        )
        gain, *cast, haze = np.linalg.lstsq(system, np.append(shown.ravel(), [20, 0, 0, 0, 0]))[0]
        gain = min(max(gain, DIMMEST), 1.2)
        gains = (gain * (1 + np.clip(np.array(cast) / gain, -0.15, 0.15))).astype(np.float32)
        haze = float(np.clip(haze, -20, THICKEST_HAZE if len(declared) > 1 else 40))
        return Light(gains, haze, float(np.linalg.norm((shown - haze) / gains - declared, axis=1).max()))

    def evened(self, pixels: np.ndarray) -> np.ndarray:
        """The image with its local extremes moved towards the palette's."""
        height, width = pixels.shape[:2]
        small = cv2.resize(pixels, (max(1, width // 2), max(1, height // 2)), interpolation=cv2.INTER_AREA)
        red, green, blue = cv2.split(small)
        near = np.ones((BLOCK, BLOCK), np.uint8)
        darkest = cv2.erode(cv2.min(cv2.min(red, green), blue), near)[::2, ::2].astype(np.float32)
        lightest = cv2.dilate(cv2.max(cv2.max(red, green), blue), near)[::2, ::2].astype(np.float32)
        low, high = float(self.rgb.min()), float(self.rgb.max())
        gain = ((lightest - darkest) / max(high - low, 1)).clip(DIMMEST, 1)
        haze = (darkest - gain * low).clip(0, THICKEST_HAZE)

        def spread(plane: np.ndarray) -> np.ndarray:
            return cv2.cvtColor(cv2.resize(plane.astype(np.uint8), (width, height)), cv2.COLOR_GRAY2RGB)

        return cv2.divide(cv2.subtract(pixels, spread(haze)), spread(255 * gain), scale=255)


def table_colours() -> np.ndarray:
    """An image of one row, with the colour that each of `table_indices` stands for."""
    levels = (np.arange(LEVELS) + 0.5) * (256 / LEVELS)
    return np.stack(np.meshgrid(levels, levels, levels, indexing="ij"), -1).reshape(1, -1, 3)


def table_indices(pixels: np.ndarray) -> np.ndarray:
    red, green, blue = cv2.split(pixels >> 3)
    return (red.astype(np.uint16) << 10) | (green.astype(np.uint16) << 5) | blue


def bridged(maps: np.ndarray, width: int) -> np.ndarray:
    """Share thin gaps among the terminals beside them: a blurred edge is no colour, yet no background."""
    shown = maps.sum(0)
    gaps = cv2.morphologyEx(shown, cv2.MORPH_CLOSE, np.ones((width, width), np.uint8)) - shown
    nearby = np.stack([cv2.GaussianBlur(each, (0, 0), width / 4) for each in maps])
    return maps + nearby * (gaps / (nearby.sum(0) + 1e-6))
