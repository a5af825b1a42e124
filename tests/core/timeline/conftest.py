import pytest

from hypersinh import Analyser


@pytest.fixture
def tiny(publish):
    """An analyser whose sentiment, topic and expression are the tiny models, so that every reading is known."""
    names = {"mood": "sentiment", "worry": "topic", "face": "expression"}
    for kind, name in names.items():
        publish(kind, name)
    return Analyser(only=list(names.values()))
