"""The first step of reading: each kind of file becomes lines, rows, captions or JSON, with no regard to meaning."""
