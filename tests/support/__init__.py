"""Tools that tests in several folders share. `tests/conftest.py` offers them as fixtures."""
