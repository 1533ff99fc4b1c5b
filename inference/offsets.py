"""Where things lie in a word's memory, which is one array of cells, each a real or a whole number."""

# The head of the memory. Cells 0 and 1 stay zero, so that address 0 reads as an empty table.
TOP_OF_MEMORY = 2
RETIRED = 3  # a list of blocks to free when the edit is accepted
TOUCHED = 4  # a list of terminals whose evidence is out of date
ROOT = 5
NODES = 6
FAULTS = 7  # how many densities are zero; only a lenient edit leaves any
LOG_PRIOR = 8
CAPPED_PRIOR = 9  # the prior's part of the parse score
EVIDENCE = 10
GRID = 11
GRID_SIDE = 12
FREE_LISTS = 13  # one for each size of block
ROSTERS = 64  # a vector of the live nodes of each symbol

# Before each block.
BLOCK_SIZE, BLOCK_LINK = -2, -1

# A vector's holder.
BLOCK, LENGTH = range(2)
HOLDER_SIZE = 2

# All that has a density starts with it, and with its capped form.
DENSITY, CAPPED = range(2)

# A node. Its density is that of its choice of production.
SYMBOL, PRODUCTION, PARENT, LINE, ROW, COLUMN, DEPTH = range(2, 9)
PLACE = 9  # in its roster; negative once dead
GROUP = 10  # the sums for `Alike` under the nearest `for`
PENDING = 11  # a mask of changes not yet carried through
LEFT, TOP, RIGHT, BOTTOM = range(12, 16)
BODY = 16  # parameters, the shares of its productions, then a slot for each line

# The body of a terminal.
NEXT_TOUCHED, IS_TOUCHED, IS_PAINTED, IS_CROWDED = range(16, 20)
PAINTED_BOX = 20
OWN_EVIDENCE, KEPT_EVIDENCE = 24, 25
MATCH = 26  # one more than the number of the candidate that it explains
APPEARANCE = 27
TERMINAL_SIZE = 30

# The sums for one terminal in one group.
MEMBERS, PENALTY, SQUARES, SUMS = range(4)
GROUP_SIZE = SUMS + 3

# A table, which holds an item for each value of a line's indices.
ROWS, COLUMNS, ITEMS = range(3)

# The item of a draw. A nudge is an edit that the next update will add to the value.
PRESENT, SPREAD, LOG_STRETCH, VALUE, STANDARD, NUDGE = range(2, 8)

# The item of an `Inside` has four of each, then its standardised area.
SHARES, EDGE_NUDGES, STANDARD_AREA = VALUE + 4, VALUE + 8, VALUE + 12

# The item of a requirement.
SLACK = 2

# The item of a layout (PRESENT as above). POSITION is a centre, or an interval's start.
POSITION, END = range(2)
SIZE, GAP = 3, 4

# The slot of a layout: its table, the scored record of the whole, and running sums.
WHOLE = 1
LOW, HIGH, TOTAL_SIZE, TOTAL_LOG_GAP, LAST_GAP = range(3, 8)
LAYOUT_SLOT_SIZE = 8
