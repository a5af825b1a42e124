"""Many people's messages, put in the order in which to read them, and counted."""
