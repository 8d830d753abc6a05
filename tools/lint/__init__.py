"""Runs the linters. Started by tools/lint.sh, which puts the pinned ones on PATH."""
