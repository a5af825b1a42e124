"""The Flask REST service, and the gunicorn set-up that runs it."""
