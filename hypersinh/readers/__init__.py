"""Readers for the files that people bring."""
