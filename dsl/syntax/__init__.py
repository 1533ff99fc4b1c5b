"""From the text of a grammar to rule objects."""
