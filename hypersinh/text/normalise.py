"""Removes the typing habits that should not change a reading."""

import unicodedata

import regex

_PLAIN_QUOTES = str.maketrans("’‘ʼ`´“”", "'''''\"\"")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}\p{Emoji_Modifier}]")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_LETTER = regex.compile(r"[\pL\pN]")
_REPEATED_MARK = regex.compile(r"([!?.,])\1+")
_STRETCHED_LETTER = regex.compile(r"(\pL)\1{2,}")


def normalise(text: str) -> str:
    """Lower case, with plain quotes, single marks and single spaces.

    normalise("I’m SOOOO tired!!! 😞")  # "i'm soo tired!"
    normalise("😞")                     # "disappointed face"
    """
    text = unicodedata.normalize("NFKC", _INVISIBLE.sub("", text).translate(_PLAIN_QUOTES))
    has_words = _LETTER.search(text)
    text = _EMOJI.sub(lambda emoji: " " if has_words else f" {unicodedata.name(emoji[0], '')} ", text)
    text = _STRETCHED_LETTER.sub(r"\1\1", _REPEATED_MARK.sub(r"\1", text.lower()))
    return " ".join(text.split()).rstrip(". ")
