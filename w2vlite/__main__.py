"""Lets ``python -m w2vlite`` stand for the `w2vlite` command."""

from .cli import main

main()
