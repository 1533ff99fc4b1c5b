"""The names of the numbers in the tables."""

# Instructions. Those up to APART read the node; the rest work on registers alone.
CELL, MIDDLE, EXTENT, ITEM, SUM, MEAN, DISJOINT, APART = range(8)
JUMP, JUMP_UNLESS, COPY = range(8, 11)
ADD, SUBTRACT, MULTIPLY, DIVIDE, MODULO, LESS_HALF, PLUS_HALF, MINIMUM, MAXIMUM = range(11, 20)
LESS, AT_MOST, EQUAL, UNEQUAL, NOT, FLOOR, CEIL, ROUND, ABS, SQRT, EXP, LOG = range(20, 32)
INDEX_REGISTERS = 2  # the first registers hold a line's indices

# Kinds of line, and what the code of each computes.
DRAW = 0  # two parameters, offset, factor
INSIDE = 1  # the same, for the share of the area
SPACED = 2  # low, high, concentration, size
SPLIT = 3  # the same, with size zero
DEFINITION = 4  # its values
COUNT = 5  # the count of an index
REQUIREMENT = 6  # the condition, and by how much it holds
CHILD = 7  # the condition, the box, the arguments
WEIGHT = 8  # the weight

UNIFORM, NORMAL, LOG_NORMAL, BETA, BERNOULLI, BINOMIAL, POISSON, INTEGER = range(8)

REGROW, SWITCH, REDRAW, STEP, SHIFT, COUPLE, BIRTH, EXTEND = range(8)

# Where fresh choices come from.
FROM_PRIOR = 0
SPARSE = 1  # as few and as typical as can be, but for the sought terminal
GIVEN = 2  # the values of a known word, from the tape
SIMPLE = 3  # steps away from the simplest choice, from the tape

# What a SIMPLE word wants when its tape runs out, if not a number of steps up to some limit.
ANY_SHARE, COMPLETE, INVALID = -1, -2, -3
PERCENTILES = 99  # the steps on either side of a typical continuous value

# Why a word is invalid.
FINE, IMPOSSIBLE, UNMET, NO_AREA, NO_ROOM, BAD_PARAMETER, BAD_SUBSCRIPT = range(7)
BAD_COUNT, BAD_NUMBER, NO_WEIGHT, TOO_DEEP, TOO_LARGE, TOO_SLOW = range(7, 13)
REASONS = 13

MOST_NODES = 100_000
MOST_DEPTH = 200
MOST_WORK = 150_000_000  # for one edit, and for invalid words in a row: about a second
UNREACHABLE = 1 << 20  # the distance to a terminal that a symbol cannot make

# Bits of a mask of what has changed in a node. Parameters and lines take the bits after these.
LEFT_BIT, TOP_BIT, RIGHT_BIT, BOTTOM_BIT, WIDTH_BIT, HEIGHT_BIT = (1 << n for n in range(6))
ORDER_BIT = 1 << 6  # the node's place in written order
SCHEDULED_BIT = 1 << 7
FIRST_FREE_BIT, LAST_BIT = 8, 62
EVERYTHING = (1 << 63) - 1
