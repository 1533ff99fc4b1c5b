"""The log-odds that a box shows a terminal."""
