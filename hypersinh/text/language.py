"""Tells English from other languages, so that an English model knows when it cannot read."""

import pycld2
import regex

from hypersinh.text.normalise import normalise

_ENGLISH = {"en", "sco", "un"}  # Scots takes in English dialect, and "un" is "unknown"
_NOT_WORDS = regex.compile(r"[^\pL\pM']+")


def is_english(text: str, *, guess: bool = False) -> bool:
    """False only on good evidence, which takes several words, unless asked to `guess`."""
    words = _NOT_WORDS.sub(" ", normalise(text))
    _, _, languages = pycld2.detect(words, isPlainText=True, bestEffort=guess)
    return languages[0][1] in _ENGLISH
