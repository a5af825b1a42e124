"""Short sessions in the tiny models' words, and ways to read what is rendered from them."""

import io
from html.parser import HTMLParser

import docx

RENT, BOSS, INSOMNIA, OVERDOSE = (f"I think about {cue} a lot." for cue in ("rent", "boss", "insomnia", "overdose"))
RENT_AGAIN = "The day was rent."
STEP = "I think about will a lot."
QUESTION, RESPONSE = "It is how today?", "The day was sounds."
SAID = [
    ("Ruth", "Home was did."),
    ("Maya", f"{RENT} {RENT_AGAIN}"),
    ("Ruth", QUESTION),
    ("Maya", OVERDOSE),
    ("Ruth", RESPONSE),
    ("Maya", BOSS),
    ("Ruth", "Work was should."),
    ("Maya", STEP),
]
TURNS = [{"speaker": name, "text": text, "start": 60 * at} for at, (name, text) in enumerate(SAID)]
ASIDE = f"speaker,text,notes\nClient,{RENT},{OVERDOSE}\nCounsellor,{QUESTION},\n".encode()
"""A transcript whose only flag is in a column that is set aside."""


def typed(*client_lines):
    """A transcript file in which the client says these."""
    return "".join(f"Counsellor: {QUESTION}\nClient: {line}\n" for line in client_lines).encode()


class Parsed(HTMLParser):
    """A page's tags, ids and links, and the text of its body."""

    def __init__(self, page):
        super().__init__()
        self.tags, self.ids, self.links, self.text = set(), [], [], ""
        self.feed(page)

    def handle_starttag(self, tag, attributes):
        self.tags.add(tag)
        self.ids += [value for name, value in attributes if name == "id"]
        self.links += [value for name, value in attributes if name in ("href", "src")]
        self.text = "" if tag == "body" else self.text

    def handle_data(self, data):
        self.text += data


def words_in(saved):
    """The text of a saved report or note, in HTML or Word."""
    if saved.name.endswith(".docx"):
        return "\n".join(paragraph.text for paragraph in docx.Document(io.BytesIO(saved.data)).paragraphs)
    return Parsed(saved.data.decode()).text
