"""Transcripts and journals: what they are about, how they read, and where that changes."""
