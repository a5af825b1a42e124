"""The recipes for the expression model and the framer."""
