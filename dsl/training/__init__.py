"""Fitting a grammar to annotated images: its models, its `fit` numbers and its weights."""
