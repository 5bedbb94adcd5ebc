"""Scoring a model on rows that stay at their sites."""
