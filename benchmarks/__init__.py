"""Benchmarks. Each runs as `python -m benchmarks.NAME DATA` and prints Markdown."""
