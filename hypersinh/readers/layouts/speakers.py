"""Transcripts in lines of text, with each speaker's name before or above their words."""

import re
from collections import Counter
from collections.abc import Sequence

from hypersinh.readers.clocks import TIME, TIME_ALONE, settle_times
from hypersinh.readers.content import Content, Doubt, Line, tidy
from hypersinh.readers.dates import looks_like_date
from hypersinh.readers.layouts.turns import Label, gather_turns, label_of, with_overlaps
from hypersinh.readers.names import is_field, is_name, is_numbered, is_role, name_key, opens_a_sentence
from hypersinh.readers.parsed import Parsed, ReadOptions

Labels = list[Label | None]

_NAME = r"(?P<name>(?![_\s\"“'‘()\[\]<*>-])(?:[^:：\[\]*]|\[[^\]:]{1,30}\]){1,120}?)"
_COLON = r"[*_]{0,2} ?[:：](?!//)(?!(?<=\d:)\d)[*_]{0,2} ?"
_LEAD = r"(?:(?:>>|[>*_•-]{1,2}|#{1,4}) ?|\(?\d{1,4}[.)]? (?=\D))?[*_]{0,2}"
_BEFORE = [
    re.compile(_LEAD + pattern)
    for pattern in (
        rf"{TIME}[*_]{{0,2}} ?(?:[-–|] )?[*_\[]{{0,2}}{_NAME}\]?{_COLON}",  # [00:12] Sam: words
        rf"{_NAME}[*_]{{0,2}}(?: [-–|@])? ?(?<![\d:]){TIME}{_COLON}",  # Sam (00:12): words
        rf"{_NAME}[*_]{{0,2}} (?=[\[(]){TIME} (?=\S)",  # Sam [00:12] words
        rf"{_NAME}{_COLON}",  # Sam: words
        rf"\[{_NAME}\]{_COLON}",  # [Sam]: words
        rf"(?:{TIME} ?)?[\[(](?P<name>(?i:speaker)[ _]?[\w?]{{1,7}})[\])] ?",  # (speaker 0) words
    )
]
_WITHOUT_COLON = [
    re.compile(rf"(?:\d{{1,4}}\.?\t)?(?:{TIME}\t)?{_NAME}\t+"),  # matched against the line with its tabs
    re.compile(rf"(?:{TIME} )?{_NAME} [-–—] "),
    re.compile(rf"{_NAME} (?=\d\d:\d\d:\d\d){TIME} (?=\S)"),
    re.compile(rf"(?:{TIME} )?\[(?P<name>[A-Z][^\[\]]{{0,60}})\] "),
    re.compile(r"(?P<name>[QA])\. "),
    re.compile(rf"(?:{TIME} )?(?P<name>(?i:counsell?or|therapist|client|patient|interviewer|speaker \d+)) (?=[^a-z])"),
]
_ON_A_DAY = r"(?:(?:Yesterday|Today|[A-Z][a-z]+day|\d\d?[./]\d\d?(?:[./]\d{2,4})?),?(?: at)? )?"
_ABOVE = [
    re.compile(pattern)
    for pattern in (
        rf"[#\[*_ ]{{0,6}}{_NAME}[\]*_]{{0,2}}(?: [-–—|•·@])? {_ON_A_DAY}[*_]{{0,2}}{TIME}[*_]{{0,2}}",
        rf"[#*_ ]{{0,6}}\[?{_ON_A_DAY}{TIME}[*_]{{0,2}} (?:[-–—|•·] )?[\[*_]{{0,2}}{_NAME}[\]*_]{{0,2}}",
    )
]
_ALONE = re.compile(r"[#\[*_ ]{0,6}(?P<name>[^\s:?!\[\]*][^:?!\[\]*]{0,79}?)(?<![,;…-])(?<!\w\w\w\.)[\]*_]{0,2}")
_TURN_NUMBER = re.compile(r"(.*?\D) ?\(?\d{1,4}\)?")
_WITH_NOTE = re.compile(r"(.*\S) ?([(\[]([^()\[\]/]{1,40})[)\]])")
_SPELT_TIME = re.compile(r"(?P<name>\D.{0,120}?) (?:(\d+) hours? )?(\d+) minutes?(?: (\d+) seconds?)?")


def read_before(content: Content, options: ReadOptions) -> Parsed | None:
    labels = labels_before(content.lines)
    parsed = _parse(content.lines, labels)
    if parsed:
        parsed.items = list(with_overlaps(parsed.items))
        uses = _uses(labels)
        if sum(count > 2 for count in uses.values()) > 1:
            parsed.doubts += [
                Doubt(line.place, "starts with a name that comes up only once. It was taken for a speaker.")
                for line, label in zip(content.lines, labels, strict=True)
                if label and label.speaker and uses[name_key(label.speaker)] == 1 and not is_role(label.speaker)
            ]
        parsed.doubts += [
            Doubt(line.place, "starts with what may be a name, but only once. It was kept in the turn above.")
            for line in content.lines[parsed.items[0].row if parsed.items else 0 :]
            if not labels[line.number] and (label := _label(line.text, _BEFORE)) and is_name(label.speaker or "")
        ]
    return parsed


def read_timed_above(content: Content, options: ReadOptions) -> Parsed | None:
    lines = content.lines
    labels = max((_timed_above(lines, pattern) for pattern in _ABOVE), key=_evidence)
    # Zoom's saved captions put the name in square brackets, and give times of day.
    first = next((line.text for line, label in zip(lines, labels, strict=True) if label), "")
    of_day = bool(re.fullmatch(r"\[\D.*\] (?!0?0:)\d\d?:\d\d:\d\d", first))
    return _parse(lines, labels, weight=2, of_day=of_day)


def read_teams_pane(content: Content, options: ReadOptions) -> Parsed | None:
    """Text copied from beside a Teams recording has each name and time twice, once for screen readers."""
    lines = list(content.lines)
    labels: Labels = [None] * len(lines)
    for line in content.lines:
        if line.text.endswith(("second", "seconds", "minute", "minutes")) and (
            match := _SPELT_TIME.fullmatch(line.text)
        ):
            labels[line.number] = Label(match["name"], "", ":".join(part.zfill(2) for part in match.groups("0")[1:]))
    names = {label.speaker for label in labels if label}
    repeats = [line for line in lines if re.fullmatch(r"(?:\d+ (?:hour|minute|second)s? ?){1,3}[\d:]{4,8}", line.text)]
    if not repeats:
        return None
    for line in repeats + [line for line in lines if line.text in names]:
        lines[line.number] = line._replace(text="")
    return _parse(lines, labels, weight=4)


def read_above(content: Content, options: ReadOptions) -> Parsed | None:
    lines = content.lines
    filled = [line for line in lines if line.text]
    is_time = [bool(TIME_ALONE.fullmatch(line.text)) for line in filled] + [True, True]
    found: dict[int, str] = {}
    for at, line in enumerate(filled):
        match = None if is_time[at] else _ALONE.fullmatch(line.text)
        after_time = at > 0 and is_time[at - 1]
        has_words = not is_time[at + 1] or not (after_time or is_time[at + 2])
        if match and has_words and not looks_like_date(line.text) and not is_field(match["name"]):
            found[at] = match["name"]
    uses = Counter(map(name_key, found.values()))
    sure = {at for at, name in found.items() if is_role(name)}
    if not sure or 2 * len(sure) < sum(uses[name_key(name)] > 1 for name in found.values()):
        sure = {at for at, name in found.items() if uses[name_key(name)] > 1 and is_name(name) and name[-1] != "."}
    # Where names stand under a time, or after a gap, a line that does not is someone's words.
    before = {at: "time" if at and is_time[at - 1] else not lines[filled[at].number - 1].text or not at for at in found}
    usual = max(("time", True, False), key=lambda kind: sum(before[at] == kind for at in sure))
    sure_names = {name_key(found[at]) for at in sure}
    labels: Labels = [None] * len(lines)
    for at, name in found.items():
        stands_like_one = before[at] == usual and at + 1 not in sure and at > min(sure, default=0) - 3
        is_other = stands_like_one and (usual == "time" or (is_name(name) and name[-1] != "." and len(sure_names) < 2))
        is_words = at > 0 and labels[filled[at - 1].number] and not is_numbered(name)
        if sure and (at in sure or is_other or is_role(name)) and not is_words:
            labels[filled[at].number] = Label(name)
    speakers = _uses(labels)
    return _parse(lines, labels, weight=1.5) if len(speakers) > 1 or any(map(is_numbered, speakers)) else None


def labels_before(lines: Sequence[Line], *, are_captions: bool = False) -> Labels:
    """For each line, any speaker that it starts with. A label that repeats is one, however odd."""
    found = _unnumbered([_label(line.text, _BEFORE) for line in lines])
    # A program that names the speaker of nearly every caption means any name, even "Work" or "iphone de jo".
    if are_captions and sum(map(bool, found)) >= max(3, 0.9 * len(lines)):
        return [None if label and opens_a_sentence(label.speaker or "") else label for label in found]
    with_colon = _speakers_among(_without_notes(found), lines)
    if 2 * sum(map(bool, with_colon)) > sum(bool(line.text) for line in lines):
        return with_colon
    candidates = [with_colon]
    for pattern in _WITHOUT_COLON:
        texts = (line.raw.strip() if r"\t" in pattern.pattern else line.text for line in lines)
        labels = _speakers_among([_label(text, [pattern]) for text in texts], lines)
        uses = _uses(labels)
        if len(uses) > 1 and (2 * len(uses) <= uses.total() + 1 or all(map(is_role, uses))):
            candidates.append([label or other for label, other in zip(labels, with_colon, strict=True)])
    return max(candidates, key=_evidence)


def _label(text: str, patterns: Sequence[re.Pattern[str]]) -> Label | None:
    for pattern in patterns:
        if (match := pattern.match(text)) and not looks_like_date(match["name"]):
            label = label_of(match, tidy(text[match.end() :]))
            return label._replace(speaker=tidy(label.speaker or ""))
    return None


def _uses(labels: Labels) -> Counter[str]:
    return Counter(name_key(label.speaker) for label in labels if label and label.speaker)


def _evidence(labels: Labels) -> float:
    return sum(count if count > 1 or is_role(name) else 0.5 for name, count in _uses(labels).items())


def _unnumbered(labels: Labels) -> Labels:
    """In "T 1", "C 1", "T 2", "C 2" the numbers count the turns. In "Speaker 1", "Speaker 2" they tell people apart."""
    uses = _uses(labels)
    stems = Counter(match[1].strip() for name, count in uses.items() if (match := _TURN_NUMBER.fullmatch(name)))
    numbered = sum(count for name, count in uses.items() if _TURN_NUMBER.fullmatch(name))
    if len(stems) < 2 or stems.total() < max(3, 0.8 * numbered) or 2 * numbered < uses.total():
        return labels
    return [
        label._replace(speaker=match[1].strip())
        if label and (match := _TURN_NUMBER.fullmatch(label.speaker or ""))
        else label
        for label in labels
    ]


def _without_notes(labels: Labels) -> Labels:
    """One speaker may be both "Client" and "Client (crying)", or both "Interviewer (I)" and "I"."""
    uses, plain = _uses(labels), list(labels)
    in_full: dict[str, str] = {}
    for at, label in enumerate(labels):
        name = (label and label.speaker) or ""
        if label and (match := _WITH_NOTE.fullmatch(name)):
            if uses[name_key(match[3])]:
                in_full[name_key(match[3])] = name
            elif uses[name_key(match[1])] and match[3][0].islower():
                plain[at] = label._replace(speaker=match[1], words=f"{match[2]} {label.words}")
        elif label and name_key(name) in in_full:
            plain[at] = label._replace(speaker=in_full[name_key(name)])
    return plain


def _speakers_among(labels: Labels, lines: Sequence[Line]) -> Labels:
    uses, found = _uses(labels), [label for label in labels if label and label.speaker]
    nearly_all = len(found) >= 0.8 * sum(bool(line.text) for line in lines)
    has_capitals = any(name[0].isupper() for label in found if (name := label.speaker))
    mostly_timed = 4 * sum(bool(label.time) for label in found) >= 3 * len(found)
    regulars = sum(count > 1 and not is_field(name) for name, count in uses.items())
    speakers: Labels = []
    begun = False
    for label, line in zip(labels, lines, strict=True):
        name = (label and label.speaker) or ""
        count = uses[name_key(name)] if name else 0
        if (
            not label
            or not name
            or is_field(name)
            or opens_a_sentence(name)
            or (not begun and _is_detail(label, count, regulars))
        ):
            is_speaker = False
        elif mostly_timed and not label.time:
            is_speaker = is_role(name) or (count > 1 and is_name(name) and not line.raw[0].isspace())
        elif count == 1 and regulars > 1 and " " not in name and not (nearly_all or label.time):
            is_speaker = is_role(name)  # among turns of several lines, "Context:" is likelier than a newcomer
        else:
            is_odd_name = (
                not has_capitals or bool(label.time) or (nearly_all and regulars < 2 and name[0].isupper())
            ) and (len(name.split()) <= 4 or bool(label.time))
            is_speaker = (
                count > 1 or is_name(name) or is_odd_name or (nearly_all and len(found) > 4 and " " not in name)
            )
        begun = begun or is_speaker
        speakers.append(label if is_speaker else None)
    return speakers


def _is_detail(label: Label, uses: int, regulars: int) -> bool:
    """Whether a line above the first turn is one like "Venue: room 2" or "Client: Maya Lindqvist"."""
    if label.time or not label.words or label.words.rstrip('"”')[-1:] in "?!…":
        return False
    gives_a_name = is_role(label.speaker or "") and is_name(label.words) and not label.words.endswith(".")
    if uses > 1:
        return gives_a_name and " " in label.words
    is_sentence = label.words.endswith(".") and not is_name(label.words)
    return regulars > 1 and not is_sentence


def _timed_above(lines: Sequence[Line], pattern: re.Pattern[str]) -> Labels:
    matches = [pattern.fullmatch(line.text) if len(line.text) < 200 else None for line in lines]
    labels: Labels = [label_of(match) if match and not looks_like_date(match["name"]) else None for match in matches]
    uses = _uses(labels)
    # Teams and Otter leave a wide gap before the time, which tells a name from a sentence such as "Around 4:15".
    wide = {line.number for line in lines if labels[line.number] and re.search(r"\S(\s\s+|\t)\S", line.raw)}
    mostly_wide = 2 * len(wide) > uses.total()
    following_is_words = False
    for line in reversed(lines):
        if label := labels[line.number]:
            name = label.speaker or ""
            repeats = uses[name_key(name)] > 1 and not re.search(r"\w\w\w[.,?!]$", name)
            is_plausible = repeats or (line.number in wide if mostly_wide else is_name(name) and name[-1] not in ".,?!")
            is_empty_turn = line.number in wide and mostly_wide and repeats
            if not (is_plausible and (following_is_words or is_empty_turn)) or is_field(name) or opens_a_sentence(name):
                labels[line.number] = None
        if line.text:
            following_is_words = not labels[line.number]
    return labels


def _parse(lines: Sequence[Line], labels: Labels, *, weight: float = 1, of_day: bool = False) -> Parsed | None:
    if not any(labels):
        return None
    parsed = gather_turns(lines, labels)
    parsed.evidence = weight * _evidence(labels)
    parsed.doubts += settle_times(parsed.items, of_day=of_day)
    return parsed
