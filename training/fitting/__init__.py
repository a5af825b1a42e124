"""The networks, and how they are fitted and calibrated."""
