"""Teaches a published model corrections, and keeps what it knew."""
