"""The word in memory: cells, nodes, tables of items, and the evidence of its terminals."""
