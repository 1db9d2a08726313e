"""`python -m unfool`, which is how `accelerate launch -m unfool` starts it."""

from unfool.cli.app import main

main()
