"""From image bytes to upright pixels and face crops."""
