"""From images to evidence and pattern matches."""
