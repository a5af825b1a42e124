"""New versions: their files and cards, and whether they go live."""
