"""Model folders on disk, and the loaded models that are being served."""
