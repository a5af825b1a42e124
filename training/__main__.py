"""`python -m hypersinh.training` is `hypersinh train`."""

from hypersinh.cli import main

from .commands import train

main(train)
