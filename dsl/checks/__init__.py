"""What a grammar must satisfy beyond its syntax."""
