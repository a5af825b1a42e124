"""The recipes for the expression model, and for the two networks that find faces."""
