"""`python -m ister`, which is how `serve` starts its children."""

from ister.cli import main

main()
