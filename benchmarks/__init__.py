"""Measures speed and steadiness. docs/performance.md has the commands and the figures."""
