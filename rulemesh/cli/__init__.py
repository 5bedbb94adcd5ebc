"""The `rulemesh` command."""
