"""Priors, words, moves and chains. Knows no syntax and no file."""
