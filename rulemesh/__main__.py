"""`python -m rulemesh`."""

from rulemesh.cli.main import main

main(prog_name="rulemesh")
