"""The search for the best word. It uses the image freely, and need not be reversible."""
