"""Patterns: from rule objects to expressions, and what a grammar does with them."""
