"""The moves. Each stages an edit; `inference.chain` carries it through and accepts or undoes it."""
