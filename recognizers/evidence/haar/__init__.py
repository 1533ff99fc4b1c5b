"""The scope-grammar paper's likelihood: a boosted mixture of Haar-like features."""
