"""A small language for the structure of images, and the interpreter that finds it."""
