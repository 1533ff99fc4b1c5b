"""What the networks that `train` writes put out.

Each class has six maps, and one last map holds the log-odds that something blocks the view.
"""

STRIDE = 4  # pixels shown for each cell of a map
SIZE_STEP = 16  # the sides of the picture shown are multiples of this
SHOWN_PIXELS = 448 * 448

MAPS_PER_CLASS = 6
INSIDE = 0  # log-odds that the cell belongs to the class
CENTRE = 1  # log-odds that it is the middle of one, and that its box is right
SIDES = slice(2, 6)  # logarithms of the distances, in cells, to the left, top, right and bottom of that box
