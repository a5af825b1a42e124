"""Who spoke how much, and which of them is the client."""

import re
from collections import defaultdict
from collections.abc import Sequence

from hypersinh.errors import InputError
from hypersinh.readers.names import CLIENT_ROLE, COUNSELLOR_ROLE, UNNAMED, name_key
from hypersinh.timeline.inputs import Turn
from hypersinh.timeline.results import Speaker

_ABOUT_ONESELF = re.compile(r"\b(?:i|me|my|myself)\b", re.IGNORECASE)
_ABOUT_THE_OTHER = re.compile(r"\b(?:you(?! know)|your|yourself)\b|\?", re.IGNORECASE)


def find_speakers(turns: Sequence[Turn], client: Sequence[str]) -> dict[str, Speaker]:
    """The speakers by `name_key`, in order of appearance. With no `client`, it is a guess."""
    names: dict[str, str] = {}
    said: dict[str, list[str]] = defaultdict(list)
    for turn in turns:
        key = name_key(turn.speaker)
        names.setdefault(key, turn.speaker.strip())
        said[key].append(turn.text)
    speech = {key: "\n".join(texts) for key, texts in said.items()}

    clients = set(map(name_key, client)) or _guess_clients(speech)
    if not clients <= names.keys():
        raise InputError(
            f"client must name a speaker as the transcript spells it; it has {len(names)}, and none matches. "
            "Leave client out to see the speakers and a guess.",
            "client",
        )
    words = {key: len(text.split()) for key, text in speech.items()}
    total = sum(words.values())
    return {
        key: Speaker(name=name, share=round(words[key] / total, 6), is_client=key in clients)
        for key, name in names.items()
    }


def _guess_clients(speech: dict[str, str]) -> set[str]:
    """Go by role names if there are any. Otherwise a client says "I", while a counsellor says "you" and asks."""
    named = [key for key in speech if key != name_key(UNNAMED)]
    candidates = [key for key in named if not COUNSELLOR_ROLE.search(key)]
    if by_role := set(filter(CLIENT_ROLE.search, candidates)):
        return by_role
    focus = {key: _self_focus(speech[key]) for key in candidates}
    ranked = sorted(candidates, key=focus.__getitem__, reverse=True)
    if len(candidates) == len(named) > 1:
        ranked.pop()  # someone is the counsellor
    return {*ranked[:1], *(key for key in ranked if focus[key] > 0)}


def _self_focus(text: str) -> float:
    """From -1 to 1, and near 0 for someone who says little."""
    own, other = len(_ABOUT_ONESELF.findall(text)), len(_ABOUT_THE_OTHER.findall(text))
    return (own - other) / (own + other + 2)
