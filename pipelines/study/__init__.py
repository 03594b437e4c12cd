"""Compares the methods of both theses. docs/theses.md explains it."""
