"""Inputs prepared for a network: words, vectors or pixels."""
