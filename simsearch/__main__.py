"""`python -m simsearch` is the `simsearch` command."""

from simsearch.cli import main

main(prog_name="simsearch")
