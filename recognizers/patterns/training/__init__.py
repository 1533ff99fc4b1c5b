"""Training of `Network` models."""
