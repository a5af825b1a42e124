"""Removes the habits of typing and speech that should not change a reading."""

import unicodedata
from collections.abc import Collection

import regex

from hypersinh.text.markup import plain_words

ANY_NAME = "sam"

_PLAIN_QUOTES = str.maketrans("’‘ʼ`´“”", "'''''\"\"")
_INVISIBLE = regex.compile(r"[\p{Cf}\p{Cs}\p{Variation_Selector}\p{Emoji_Modifier}]")
_EMOJI = regex.compile(r"\p{Extended_Pictographic}")
_LETTER = regex.compile(r"[\pL\pN]")
_REPEATED_MARK = regex.compile(r"([!?.,])\1+")
_STRETCHED_LETTER = regex.compile(r"(\pL)\1{2,}")

_WORD = regex.compile(r"(?<![\pL'’])\pL{2,}+(?!['’]t)")
_FILLERS = regex.compile(
    r"(?<![\w'-])(?:u[hm]m?|uhh|erm|(?<!the |an )er|hmm?|mm)(?![\w']|-(?:huh|hm|uh))(?:\.(?= )|-)?"
    r"|(?:^|(?<=,) )(?:like|you know|y'know|i mean)(?=,)|, (?:you know|y'know)$"
)
_LINK = regex.compile(r"https?://\S+")
_BULLET = regex.compile(r"^(?:[-–—•#>+]+ ?)+")
_PAUSE = regex.compile(r"""[,!"]|\.(?= |$)|(?<!\S)[-–—>]+(?!\S)|[-–—]+(?= |$)""")
_STUTTER = regex.compile(r"(?<![\w'])([\pL']{1,12})(?:[ -]\1(?![\w']))+")
_NO_APOSTROPHE = regex.compile(
    r"\b(?:(?:don|can|won|didn|doesn|isn|wasn|aren|weren|haven|hasn|hadn|couldn|wouldn|shouldn)(?=t\b)"
    r"|i(?=m\b|ve\b)|(?:you|they)(?=re\b|ve\b)|(?:that|there|what|he|she)(?=s\b))"
)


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


def simplify(text: str, names: Collection[str]) -> str:
    """Normalised English without marks, fillers, stutters or pauses, and with one name for every first name.

    simplify("Um, I-I dont [sighs] trust Priya!", {"priya"})  # "i don't trust sam"

    A name that is also a word is listed with a capital, and counts only with one, in mid-sentence.
    """
    plain = plain_words(text)
    if not plain.isascii():
        plain = unicodedata.normalize("NFC", plain)
    mid_sentence = len(plain) if plain.istitle() else 1

    def anonymous(word: regex.Match[str]) -> str:
        is_name = _unaccented(word[0].lower()) in names or (word[0] in names and word.start() >= mid_sentence)
        return ANY_NAME if is_name else word[0]

    normal = normalise(_WORD.sub(anonymous, _LINK.sub("link", plain)))
    words = _PAUSE.sub(" ", _FILLERS.sub("", _BULLET.sub("", normal))).split()
    simple = _STUTTER.sub(r"\1", _NO_APOSTROPHE.sub(r"\g<0>'", " ".join(words)))
    return simple if _LETTER.search(simple) else normal


def _unaccented(word: str) -> str:
    return word if word.isascii() else regex.sub(r"\pM", "", unicodedata.normalize("NFD", word))
