"""What a speaker's name looks like, and what only looks like one."""

import re
import unicodedata

UNNAMED = "Unnamed speaker"
LONGEST_NAME = 200

CLIENT_ROLE = re.compile(r"\b(client|patient|service user|interviewee|participant|respondent)\b", re.IGNORECASE)
COUNSELLOR_ROLE = re.compile(
    r"\b(counsell?or|(psycho)?therapist|psychologist|psychiatrist|clinician|practitioner|interviewer)\b", re.IGNORECASE
)

_NUMBERED = re.compile(r"(?:unknown |unidentified )?(?:speaker|spk)[ _-]?(?:\d{1,3}|[a-z?]|unknown)?|s\d\d?|unknown")
# The labels of a document's details and of a diary's prompts.
_FIELD = re.compile(
    r"(?:(?:session|meeting|interview|start|end|recording|audio|file|client|patient|participant|today['’]s) )?"
    r"(?:date|time|title|subject|location|duration|length|notes?|number|no|id|name|file|code|type)"
    r"|date (?:and|&|of) \w+|(?:session|interview|week|day|entry|part|page)(?: \d+)?|transcript(?:ion)?(?: for)?"
    r"|participants|attendees|(?:people )?present|speakers"
    r"|summary(?: keywords)?|keywords|study|project|venue|place"
    r"|setting|language|topics?|agenda|re|p\.? ?s|n\.? ?b|source|https?"
    r"|(?:typed|transcribed|recorded|checked) (?:by|on)"
    r"|mood|sleep|slept|woke|bed(?:time)?|energy|anxiety|stress|pain|meds|medication|food|exercise|weather|tags|steps"
    r"|morning|afternoon|evening|night|today|tonight|tomorrow|yesterday|breakfast|lunch|dinner|work|journal|diary"
    r"|plan|homework|goals?|to ?do|tasks?|actions?|gratitude|grateful(?: for)?|highlights?|wins?|reflections?|update"
    r"|situation|triggers?|(?:automatic |balanced |alternative |hot )?thoughts?|feelings?|emotions?|behaviou?rs?"
    r"|evidence(?: for| against)?|outcome|rating|score|intensity|example|reminder|edit|pros|cons"
    r"|(?:mon|tues|wednes|thurs|fri|satur|sun)day"
)
_OPENS_A_SENTENCE = re.compile(
    r"^(?:I|I['’]\w+|[Aa]nd|[Bb]ut|[Ii]t['’]s|[Tt]hat['’]s|[Hh]ere['’]s) |^(?:Well|Look|Listen|Honestly|Seriously"
    r"|Anyway|Okay|OK|Yes|Yeah|No|So|Like|Also|First|Second|Basically|Actually|Again|Then|Right|Around|About|At|Until)$"
    r"| (?:is|was|are|were|said|says?|goes|went|like|this|that|me|asked|thought|think|thinking|wrote|thing|at|about)$"
    r"|[?!] "
)
_ASIDES = re.compile(r"\([^()]*\)|\S+/\S+")  # (host), she/her
_PARTICLES = {"de", "del", "van", "von", "der", "den", "da", "di", "al", "bin", "la", "le", "and", "of"}


def name_key(name: str) -> str:
    """What the spellings of one speaker's name have in common."""
    return " ".join(unicodedata.normalize("NFKC", name).split()).rstrip(".:").casefold()


def is_role(label: str) -> bool:
    """Whether it is "Client", "Therapist 2", "SPEAKER_01" or the like, which can only be a speaker."""
    is_named = len(label.split()) <= 3 and any(role.match(label) for role in (CLIENT_ROLE, COUNSELLOR_ROLE))
    return (is_named and not is_field(label) and not opens_a_sentence(label)) or is_numbered(label)


def is_numbered(label: str) -> bool:
    return bool(_NUMBERED.fullmatch(name_key(label)))


def is_field(label: str) -> bool:
    """Whether it is "Date", "Mood" or the like."""
    return bool(_FIELD.fullmatch(name_key(label)))


def opens_a_sentence(label: str) -> bool:
    """opens_a_sentence("The thing is")  # True"""
    return bool(_OPENS_A_SENTENCE.search(label))


def is_name(label: str) -> bool:
    """Whether it could be taken for a name on its own evidence: "Dr. Sam Reed, LCSW she/her"."""
    if is_field(label) or opens_a_sentence(label):
        return False
    words = _ASIDES.sub("", label).split()
    capitalised = all(not word[0].islower() or word in _PARTICLES or not word.islower() for word in words)
    return is_role(label) or (0 < len(words) <= 8 and capitalised and bool(re.search(r"[^\W\d_]|\+\d", label)))
