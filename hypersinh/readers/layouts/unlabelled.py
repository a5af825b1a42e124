"""Text that names no one: Whisper's output, a transcript copied from a video, or a page of writing."""

import re

from hypersinh.readers.clocks import TIME, settle_times
from hypersinh.readers.content import Content
from hypersinh.readers.layouts.turns import Label, gather_turns
from hypersinh.readers.names import UNNAMED
from hypersinh.readers.parsed import Item, Parsed, ReadOptions

_TIMED = re.compile(rf"{TIME}(?::| [-–])?(?: |$)")


def read_timed(content: Content, options: ReadOptions) -> Parsed | None:
    matches = [_TIMED.match(line.text) for line in content.lines]
    labels = [
        Label(UNNAMED, match.string[match.end() :], match["time"], match["end"] or "") if match else None
        for match in matches
    ]
    count = sum(map(bool, labels))
    if count < 2 or 5 * count < sum(bool(line.text) for line in content.lines):
        return None
    parsed = gather_turns(content.lines, labels)
    parsed.evidence = count / 4
    parsed.doubts += settle_times(parsed.items)
    return parsed


def read_plain(content: Content, options: ReadOptions) -> Parsed | None:
    """A turn for each line that finishes a sentence, since the speaker may change at any of them."""
    parsed, is_open = Parsed("transcript"), False
    for line in content.lines:
        if line.text and is_open and len(parsed.items[-1].lines) < 20:
            parsed.items[-1].lines.append(line.text)
        elif line.text:
            parsed.items.append(Item([line.text], line.place, line.number, UNNAMED))
        is_open = bool(line.text) and line.text.rstrip("\"'”’)")[-1:] not in ".?!…"
    # One or two labels in a long text, such as "Dear Sam:", do not make it a dialogue.
    parsed.evidence = 1.4 if len(parsed.items) > 12 else 0.6 * (len(parsed.items) > 2)
    return parsed if parsed.items else None
