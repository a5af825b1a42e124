"""Recombines training sentences into many more, which only the teacher labels.

A small encoder can learn the real sentences by heart. On fresh ones it has to learn what the teacher does.
"""

import random
from collections import defaultdict
from collections.abc import Sequence

from hypersinh.text.sentences import LONGEST_SENTENCE

SWAP_SHARE = 0.25
SPLICE_RATE = 0.55
LONGEST_SEED = 30  # words


def vary(seeds: Sequence[str], background: Sequence[str], count: int) -> list[str]:
    """Up to `count` new sentences, made from the seeds and from words that the background uses in like places."""
    chance = random.Random(0)
    sentences = [words for words in map(str.split, seeds) if 3 <= len(words) <= LONGEST_SEED]
    places: dict[tuple[str, ...], list[tuple[list[str], int]]] = defaultdict(list)
    for words in sentences:
        for index in range(1, len(words) - 1):
            for width in (1, 2):
                places[_key(words[index + 1 - width : index + 1])].append((words, index))
    fillers: dict[tuple[str, ...], dict[str, None]] = defaultdict(dict)
    for words in map(str.split, background):
        for index, word in enumerate(words):
            fillers[_neighbours(words, index)][word] = None
    choices = {neighbours: list(words) for neighbours, words in fillers.items() if len(words) > 1}

    def splice(words: list[str]) -> list[str]:
        """Carry on with another sentence from a word, or two, that both have."""
        index = chance.randrange(1, len(words) - 1)
        pair = places[_key(words[index - 1 : index + 1])]
        other, place = chance.choice(pair if len(pair) > 2 else places[_key([words[index]])])
        return words[:index] + other[place:]

    def swap(words: list[str]) -> list[str]:
        """Replace some words with others that were seen between the same neighbours."""
        words = list(words)
        for index in chance.sample(range(len(words)), min(len(words), 1 + int(SWAP_SHARE * len(words)))):
            words[index] = chance.choice(choices.get(_neighbours(words, index), [words[index]]))
        return words

    made = (
        splice(words) if chance.random() < SPLICE_RATE else swap(words) for words in chance.choices(sentences, k=count)
    )
    known = set(seeds)
    return [text for text in dict.fromkeys(" ".join(words[:LONGEST_SENTENCE]) for words in made) if text not in known]


def _key(words: list[str]) -> tuple[str, ...]:
    return tuple(word.lower() for word in words)


def _neighbours(words: list[str], index: int) -> tuple[str, ...]:
    return (words[index - 1].lower() if index else "", words[index + 1].lower() if index + 1 < len(words) else "")
