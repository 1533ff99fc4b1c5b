"""PSB-AREs: their words, and the chain that finds them in images."""
