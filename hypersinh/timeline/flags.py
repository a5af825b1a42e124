"""Gathers the flagged turns of a conversation into exchanges, each through the client's answer."""

from collections.abc import Collection, Sequence

from hypersinh.timeline.inputs import UNNAMED
from hypersinh.timeline.readings import is_hesitation
from hypersinh.timeline.results import Flag, Passage, TurnResult

LONGEST_WAIT = 8  # turns, for an answer that may never come


def flag_of(passages: Sequence[Passage], exchange: Sequence[int]) -> Flag:
    """It stands at the first of the exchange's surest flags."""
    found = [(index, flag) for index in exchange for flag in passages[index].flags or ()]
    surest = [(index, flag) for index, flag in found if flag.certainty == "plain"] or found
    index = surest[0][0]
    return Flag(
        index=index,
        labels=list(dict.fromkeys(flag.label for _, flag in surest)),
        certainty=surest[0][1].certainty,
        sentences=sorted({number for own, flag in surest if own == index for number in flag.sentences}),
        exchange=list(exchange),
    )


def entry_flags(entries: Sequence[Passage]) -> list[Flag]:
    return [flag_of(entries, [entry.index]) for entry in entries if entry.flags]


def exchange_flags(turns: Sequence[TurnResult], clients: Collection[str]) -> list[Flag]:
    conversation, spans = Conversation(turns, clients), list[tuple[int, int]]()
    for turn in turns:
        # The others say much that merely sounds alike, so only their plain words open an exchange.
        if turn.flags and (turn.flags[0].certainty == "plain" or turn.speaker in clients or not clients):
            first, last = conversation.exchange_around(turn.index)
            if spans and (first <= spans[-1][1] or turn.index == spans[-1][1] + 1):
                first, last = spans[-1][0], max(last, spans.pop()[1])
            spans.append((first, last))
    flags = [flag_of(turns, range(first, last + 1)) for first, last in spans]
    for flag in flags:
        flag.reply = conversation.replies[flag.index]
    return flags


class Conversation:
    def __init__(self, turns: Sequence[TurnResult], clients: Collection[str]) -> None:
        self._turns, self._clients = turns, clients
        self.replies: list[int | None] = [None] * len(turns)
        """For each turn, the next one by someone else."""
        for index in reversed(range(len(turns) - 1)):
            # With no names to go by, the next turn may well be someone else's.
            changes = turns[index + 1].speaker != turns[index].speaker or turns[index].speaker == UNNAMED
            self.replies[index] = index + 1 if changes else self.replies[index + 1]

    def exchange_around(self, index: int) -> tuple[int, int]:
        """The first and last turn: the question, the client's answer and the response, with its answer if it asks."""
        is_client = self._turns[index].speaker in self._clients
        first = index - 1 if is_client and index and self._asks(index - 1) else index
        answer = index if is_client else self._answer(index)
        response = self.replies[answer]
        if response is None or response > answer + LONGEST_WAIT:
            return first, answer
        return first, self._answer(response) if self._asks(response) else response

    def _asks(self, index: int) -> bool:
        return self._turns[index].speaker not in self._clients and "?" in self._turns[index].text

    def _answer(self, question: int) -> int:
        """The client's real answer, past any "Um." or interruption. Of several clients, any may have been asked."""
        following = self._turns[question + 1 : question + 1 + LONGEST_WAIT]
        answers: dict[str, int] = {}
        for turn in following:
            is_candidate = turn.speaker in self._clients or (not self._clients and turn.index >= self._reply(question))
            if is_candidate and not is_hesitation(turn.text):
                answers.setdefault(turn.speaker, turn.index)
        return max(answers.values(), default=self._reply(question))

    def _reply(self, index: int) -> int:
        return min(self.replies[index] or index, index + LONGEST_WAIT)
