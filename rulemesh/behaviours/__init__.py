"""The FIPA interaction protocols, and the part that each role plays in them."""
