"""`python -m pipelines.cli` is the `alpr` command."""

from pipelines.cli import main

main()
