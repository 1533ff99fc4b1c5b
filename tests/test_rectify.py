import numpy as np
import pytest
from PIL import Image, ImageDraw

from recognizers.errors import InputError
from recognizers.rectify import find_plane

SQUARE = [(0, 0), (600, 0), (600, 450), (0, 450)]
WINDOWS = [(x, y, x + 36, y + 50) for x in range(30, 560, 70) for y in range(20, 400, 85)]


def wall():
    image = Image.new("RGB", (600, 450), (200, 190, 170))
    for box in WINDOWS:
        image.paste((30, 30, 40), box)
    return image


def photographed(corners):
    """The wall with its corners at these places, and the map from the wall to that picture."""
    rows = [
        row
        for (x, y), (u, v) in zip(corners, SQUARE, strict=True)
        for row in ([x, y, 1, 0, 0, 0, -u * x, -u * y], [0, 0, 0, x, y, 1, -v * x, -v * y])
    ]
    to_wall = np.linalg.solve(rows, np.ravel(SQUARE))
    image = wall().transform((600, 450), Image.Transform.PERSPECTIVE, to_wall, Image.Resampling.BILINEAR)

    def placed(points):
        mapped = np.linalg.solve(np.append(to_wall, 1).reshape(3, 3), np.c_[points, np.ones(len(points))].T)
        return (mapped[:2] / mapped[2]).T

    return image, placed


@pytest.mark.parametrize(
    "corners",
    [
        [(90, 20), (510, 20), (595, 440), (5, 440)],  # looking up
        [(10, 10), (560, 90), (560, 370), (10, 440)],  # from the side
        [(70, 10), (520, 90), (570, 400), (10, 440)],
        [(50, 5), (590, 55), (553, 445), (13, 395)],  # a tilted camera
    ],
)
def test_an_oblique_wall_becomes_a_rectangle(corners):
    image, placed = photographed(corners)
    plane = find_plane(image)
    top_left, top_right, bottom_right, bottom_left = plane.to_straight(
        placed([(100, 70), (500, 70), (500, 380), (100, 380)])
    )
    skews = [(top_left - top_right)[1], (bottom_left - bottom_right)[1], (top_left - bottom_left)[0]]
    assert np.abs([*skews, (top_right - bottom_right)[0]]).max() < 6
    middle = plane.to_straight(placed([(258, 215)]))[0]
    assert max(plane.straighten(image).getpixel(tuple(middle))) < 60
    assert plane.to_original(middle) == pytest.approx(placed([(258, 215)])[0])


def test_frontal_and_featureless_pictures_are_left_alone():
    cornered = wall()
    ImageDraw.Draw(cornered).polygon([(0, 0), (120, 0), (0, 450)], "black")
    ImageDraw.Draw(cornered).polygon([(600, 0), (480, 0), (600, 450)], "black")
    noise = Image.fromarray(np.random.default_rng(0).integers(0, 255, (400, 400, 3), np.uint8))
    for image in (wall(), cornered, noise, Image.new("RGB", (300, 200)), Image.new("RGB", (1, 5000))):
        assert find_plane(image) is None


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 2, 1, 0), (2, 0, 3, 1)])
def test_corners_may_come_in_any_order(order):
    corners = np.array([(70, 10), (520, 90), (570, 400), (10, 440)])
    plane = find_plane(wall(), corners[list(order)])
    width, height = plane.size
    assert plane.to_original([(0, 0), (width, 0), (width, height), (0, height)]) == pytest.approx(corners)


@pytest.mark.parametrize(
    "corners",
    [[(0, 0), (5, 5), (10, 10), (0, 10)], [(0, 0)] * 4, [(0, 0), (100, 0), (20, 20), (0, 100)], [(1, 2)]],
)
def test_impossible_corners_are_refused(corners):
    with pytest.raises(InputError, match="corners"):
        find_plane(wall(), corners)
