"""The error that every layer raises for bad input."""


class InputError(ValueError):
    """Something that the user gave cannot be used. The message names it and says why."""
