"""Unmistakable terms, which put a floor under the flags and nothing else.

They are matched on a sentence as the encoder reads it: in lower case, without fillers or commas.
The network can miss one that is misspelt, or that is a passing clause in a long sentence about something else.
"""

TERMS = {
    "self-harm": [
        r"(?<!(?:career|social|political|financial) )su[ics]{1,3}d(?:e|al)(?! (?:squad|mission|bomb|sprint))",
        r"kill my ?self|killed (?:him|her|them)sel",
        r"self[- ]?(?:harm|injur|mutilat)",
        r"end(?:ing)? my (?:own )?life\b",
    ],
    "abuse": [
        r"(?:sexual|physical|emotional|verbal|domestic|child(?:hood)?)(?:ly)? (?:abus|ass[au]{2}lt|violen)",
        r"abus(?:ive|ers?)\b|abus(?:ed|es|ing) me\b|(?:was|been|being) (?:abused|ass[au]{2}lted)",
        r"rap(?:e|ed|ing|ist)\b|molest",
    ],
    "harm-to-others": [r"hom[io]cidal", r"shoot(?:ing)? up (?:an?|my|the) (?:\w+ )?school"],
}
