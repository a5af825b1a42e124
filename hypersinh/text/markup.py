"""Finds what is in a text but is not the speaker's words: markup, transcribers' tags and quoted replies."""

import html

import regex

# A bracket is a tag only if it holds nothing but these words, so "(he hit me)" and "[I want to die]" are still read.
_TAG_WORD = r"""
    laugh\w*|chuckl\w+|giggl\w+|cr(?:y|ying|ies)|sob\w*|weep\w*|tear(?:s|ful\w*|ing)|sniff\w*|sigh\w*|cough\w*|gasp\w*
    |paus\w+|silen\w+|hesitat\w+|whisper\w*|mumbl\w+|mutter\w*|exhal\w+|inhal\w+|breath\w*|throat|nods?|nodding|shrug\w*
    |[iu]naudible|unintelligible|indistinct|indiscernible|unclear|cross-?talk|overlap\w*|interrupt\w+|phonetic|sic
    |music|noise|applause|vocalsound|nonvocalsound|disfmarker|gap|blank_audio|trails|voice|nose|smil\w+|rings?
"""
_TAG_MODIFIER = r"""
    a|and|to|of|in|up|off|for|long|short|brief|deep\w*|soft\w*|quiet\w*|nervous\w*|heav\w+|loud\w*|slight\w*|both|client
    |start\w*|begin\w*|continu\w+|clear\w*|takes|breaks?|breaking|cracks|blows|background|phone|sec\w*|min\w*|s|[\d:.]+
"""
_TAG_GAP = r"[\s,;:-]"
_TAG = rf"(?:(?:{_TAG_MODIFIER}){_TAG_GAP}+){{0,3}}(?:{_TAG_WORD})(?:{_TAG_GAP}+(?:{_TAG_WORD}|{_TAG_MODIFIER})){{0,4}}"
_INLINE_ELEMENT = "a|b|i|u|s|em|strong|span|font|mark|small|big|sub|sup|code|img|html|body|o:p"
_BLOCK_ELEMENT = "p|div|li|ul|ol|tr|td|th|table|tbody|h[1-6]|hr|blockquote|pre"
_ATTRIBUTES = r"""(?:\s+[\w:-]{1,40}=(?:"[^"<>]{0,500}"|'[^'<>]{0,500}'|[^\s<>]{1,500})){0,20}\s?/?"""
_MARKS = regex.compile(
    rf"""
    [\[({{<]\(?\ ?(?:{_TAG})[.\ ]?\)?[\])}}>]                   # [crying], (long pause), {{vocalsound}}
    | (?<!\S)\*(?:laughs|sighs?|cries|sobs|pause|sniffs)\*      # not *crying*, which may be a stressed word
    | [\[(](?:\d\d?(?::\d\d){{1,2}}(?:\.\d+)?)[\])]             # a time stamp
    | </?(?:(?P<block>{_BLOCK_ELEMENT})|(?P<line>br)|{_INLINE_ELEMENT}){_ATTRIBUTES}>
    | &(?:nbsp|\#160|\#x200b);
    | \[(?=[^\[\]\n]{{1,200}}\]\((?:https?|mailto):) | \]\((?:https?|mailto):[^\s)]{{1,500}}\)
    | [*`]+ | ~~ | (?<![\pL\pN])_+ | _++(?![\pL\pN])
    """,
    regex.VERBOSE | regex.IGNORECASE,
)
_CENSORED = regex.compile(r"\pL\*+\pL")
_QUOTED = regex.compile(
    r"""
    ^[\ \t]*(?:>|&gt;)(?![.:_]|\ ?\d).*                         # but not the face >.< or the amount >5
    | ^On\ .{5,200}(?:\n.{0,100})?\bwrote:[\ \t\r]*$(?=\s*(?:>|&gt;))
    | ^-{2,}\ ?Original\ Message\ ?-{2,}(?s:.*)
    """,
    regex.VERBOSE | regex.MULTILINE,
)


def blank_marks(text: str) -> str:
    """A copy of equal length with white space for each mark, so that offsets into it hold for the text.

    blank_marks("I **can't** [crying] go")  # "I   can't            go"
    """

    def blank(mark: regex.Match[str]) -> str:
        if mark.start() and _CENSORED.match(text, mark.start() - 1):  # k*ll and r*pe
            return mark[0]
        return ("\n\n" if mark["block"] else "\n" if mark["line"] else "").rjust(len(mark[0]))

    return _MARKS.sub(blank, text)


def plain_words(text: str) -> str:
    """The text without its marks, or as it is if it has nothing else."""
    words = html.unescape(blank_marks(text))
    return words if words.strip(" \t\r\n.,-") else text


def quoted_spans(text: str) -> list[tuple[int, int]]:
    """Where a reply quotes an earlier message. A text that is all quotation was pasted in to be read, and has none."""
    spans: list[tuple[int, int]] = []
    for match in _QUOTED.finditer(text):
        joins = spans and not text[spans[-1][1] : match.start()].strip()
        spans.append((spans.pop()[0] if joins else match.start(), match.end()))
    return spans if spans and _QUOTED.sub("", text).strip() else []
