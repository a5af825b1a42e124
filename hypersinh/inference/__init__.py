"""Loaded models, and how they read texts and photos."""
