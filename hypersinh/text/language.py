"""Tells English from other languages, so that an English model knows when it cannot read."""

import pycld2
import regex

from hypersinh.text.normalise import normalise

TELLING_WORDS = 7
GUESSING_WORDS = 2  # "Ugh" and "Gotcha" are like no English that the detector knows

_ENGLISH = {"en", "sco", "un"}  # Scots takes in English dialect, and "un" is "unknown"
_NOT_WORDS = regex.compile(r"[^\pL\pM']+")
_SPOKEN_WORD = regex.compile(r"\b[b-df-hj-np-tv-xz]*+\w+")  # with a vowel, which "mh-hmm" lacks
_ENGLISH_WORD = regex.compile(r"^ ?i\b|\b(?:the|my|myself|you|she|hi|hiya|hello|dear|thanks|oh|i'\w+)\b")
_OTHER_SCRIPT = regex.compile(r"[^\p{Latin}' ]")


def is_english(text: str, *, guess: bool = False) -> bool:
    """False only on good evidence, which takes several words, unless asked to `guess`."""
    words = _NOT_WORDS.sub(" ", normalise(text))
    if len(_OTHER_SCRIPT.findall(words)) > len(words.strip()) / 2:
        return False
    guess = guess and not _ENGLISH_WORD.search(words)  # a wrong guess would leave a disclosure unread
    if len(set(_SPOKEN_WORD.findall(words))) < (GUESSING_WORDS if guess else TELLING_WORDS):
        return True
    _, _, languages = pycld2.detect(words, isPlainText=True, bestEffort=guess)
    return languages[0][1] in _ENGLISH
