"""The interpreter: runs the lines of a production on a node, and scores what they draw."""
