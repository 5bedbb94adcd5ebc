"""Committees: each site offers its own rule set, and the mediator combines them."""
