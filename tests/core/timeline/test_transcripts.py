import pytest

from hypersinh import Analyser
from hypersinh.errors import InputError, TooLargeError, UnsupportedFormatError
from hypersinh.results import FaceResult, Prediction
from hypersinh.timeline.mismatches import SeenFrame, client_glimpses
from hypersinh.timeline.readings import is_filler
from tests.support.tiny_models import picture

SMILE, FROWN = picture("white", (48, 48)), picture("black", (48, 48))


def talk(*lines):
    """Turns from "Name: words", ten seconds apart."""
    parts = [line.split(": ", 1) for line in lines]
    return [{"speaker": speaker, "text": text, "start": 10 * row} for row, (speaker, text) in enumerate(parts)]


def clients(result):
    return [speaker.name for speaker in result.speakers if speaker.is_client]


def test_a_turn_is_the_text_reply_and_more(tiny):
    (turn,) = tiny.transcript(talk("Client: The rent is awful. Tuesday was good.")).turns
    assert turn.model_dump(include={"predictions", "sentences"}) == tiny.text(turn.text).model_dump()
    assert (turn.index, turn.speaker, turn.start) == (0, "Client", 0)


def test_the_summary_holds_only_the_clients_words(tiny):
    result = tiny.transcript(
        talk("Ruth: Lovely insomnia, good good.", "Maya: Awful rent. Mm-hmm.", "MAYA. : Good."), "maya"
    )
    assert [(speaker.name, speaker.share, speaker.is_client) for speaker in result.speakers] == [
        ("Ruth", 0.5, False),
        ("Maya", 0.5, True),
    ]
    assert not result.client_guessed
    assert dict(result.summary.sentiment) == {"negative": 1, "neutral": 0, "positive": 1}
    (topic,) = result.summary.topics
    assert (topic.label, topic.indices, topic.sentiment.negative, topic.quotation.text) == (
        "money",
        [1],
        1,
        "Awful rent.",
    )


def test_fillers_change_nothing_in_the_summary(tiny):
    plain = talk("Client: The debt is awful and sad, and it is on my mind all of the time.")
    padded = plain + talk(*["Client: Mm-hmm. Yeah, okay. [laughs]"] * 20)
    assert tiny.transcript(padded).summary == tiny.transcript(plain).summary
    assert tiny.transcript(plain).summary.quotations[0].text == plain[0]["text"]


@pytest.mark.parametrize("text", ["Hopeless.", "Not well.", "I'm okay.", "No one.", "😞", "Him.", "I see him."])
def test_short_answers_are_not_fillers(text):
    assert not is_filler(text)


@pytest.mark.parametrize(
    ("lines", "guess"),
    [
        (
            ["A: How do you feel about your week, and what would you like to talk about today?", "B: I hate my job."],
            ["B"],
        ),
        (["Therapist: I think I said my piece.", "Sam: Do you?"], ["Sam"]),
        (["Client: You tell me?", "Dr Lee: I wonder."], ["Client"]),
        (["Ann: I am tired.", "Lee: And you?", "Bo: I miss my wife."], ["Ann", "Bo"]),
        (["Maya: A note to nobody."], ["Maya"]),
        (["Counsellor: I am alone here."], []),
        (["Unnamed speaker: I could be either."], []),
    ],
)
def test_the_client_is_guessed_from_roles_and_wording(tiny, lines, guess):
    result = tiny.transcript(talk(*lines))
    assert (clients(result), result.client_guessed) == (guess, True)
    assert any("No speaker is known" in note for note in result.summary.notes) == (not guess)


def test_several_clients(tiny):
    assert clients(tiny.transcript(talk("A: good", "B: good", "C: good"), ["C", "A"])) == ["A", "C"]


@pytest.mark.parametrize("only", [[], ["topic"]])
def test_a_question_about_self_harm_is_flagged_with_its_answer(only):
    lines = [
        "Counsellor: Have you been thinking about killing yourself?",
        "Counsellor: Take your time.",
        "Client: Yeah.",
    ]
    result = Analyser(only=only).transcript(talk(*lines, "Client: I can't pay the rent this month."))
    (flag,) = result.summary.flagged
    assert (flag.index, flag.sentences, flag.reply) == (0, [0], 2)
    assert "self-harm" in flag.labels
    assert "money" in [topic.label for topic in result.summary.topics]
    assert "self-harm" not in [topic.label for topic in result.summary.topics]
    assert (result.summary.sentiment is None) == bool(only)


def test_it_says_when_nothing_could_be_flagged(tiny):
    assert "No topic model looked" in tiny.transcript(talk("Client: good"), models=["sentiment"]).summary.notes[0]


def test_another_language_is_left_out_and_said_to_be():
    french = "Client: Je suis vraiment très fatiguée et je ne dors plus depuis que mon mari est parti."
    result = Analyser().transcript(talk(french, "Client: I am so tired of all of this."))
    assert [turn.counted for turn in result.turns] == [False, True]
    assert "another language: 1 of 2" in result.summary.notes[0]


def test_mismatches_are_the_clients_confident_opposites(tiny):
    turns = talk(
        "Client: awful", "Counsellor: awful", "Client: good", "Client: good", "Client: tuesday", "Client: awful"
    )
    frames = [(25, FROWN), (5, SMILE), (15, SMILE), (35, SMILE), (45, SMILE), (51, SMILE), (52, FROWN), (53, FROWN)]
    result = tiny.transcript(turns, frames=frames, detect=False)
    assert [dict(mismatch) for mismatch in result.mismatches] == [
        {"index": 0, "time": 5, "sentiment": "negative", "expression": "happiness"},
        {"index": 2, "time": 25, "sentiment": "positive", "expression": "sadness"},
    ]
    assert result.frames_compared == 7


def test_frames_without_a_face_or_a_model_are_noted(tiny):
    turns, frames = talk("Client: awful"), [{"time": 1, "image": picture("grey", (200, 200))}]
    assert "No frame showed" in tiny.transcript(turns, frames=frames).summary.notes[-1]
    assert "recording was not used" in Analyser(only=["topic"]).transcript(turns, frames=frames).summary.notes[-1]


def test_only_the_picked_face_counts():
    def face(x, label):
        return FaceResult(
            box=(x, 50, 100, 100),
            predictions={"expression": Prediction(label=label, uncertain=False, source="user", version=1)},
        )

    left, right = face(50, "happiness"), face(450, "sadness")
    frames = [SeenFrame(time, (600, 200), faces) for time, faces in enumerate([[left, right], [left, right], [left]])]
    assert [(time, seen.label) for time, seen in client_glimpses(frames, (0.8, 0.5))] == [
        (0, "sadness"),
        (1, "sadness"),
    ]
    assert client_glimpses(frames, None) == []


@pytest.mark.parametrize(
    ("arguments", "kind", "field"),
    [
        ({"turns": []}, InputError, "turns"),
        ({"turns": "Client: secret " * 50}, InputError, "file"),
        ({"turns": [{"speaker": "secret", "text": " "}]}, InputError, "turns.0.text"),
        ({"turns": [{"speaker": "A", "text": "secret", "secret": 1}]}, InputError, "turns.0"),
        ({"turns": [{"speaker": "A", "text": "secret", "start": 5, "end": 1}]}, InputError, "turns.0"),
        ({"turns": talk(*["A: secret"] * 4)}, TooLargeError, "turns"),
        ({"turns": talk("A: " + "secret " * 9)}, TooLargeError, "turns.0.text"),
        ({"turns": talk(*["A: " + "secret " * 7] * 3)}, TooLargeError, "turns"),
        ({"client": "secret"}, InputError, "client"),
        ({"frames": [(1, SMILE), (2, b"secret")]}, UnsupportedFormatError, "frames.1"),
        ({"frames": [(1, SMILE)] * 3}, TooLargeError, "frames"),
        ({"frames": [(1, picture(size=(1200, 1000)))]}, TooLargeError, "frames"),
        ({"turns": [{"speaker": "A", "text": "secret"}], "frames": [(1, SMILE)]}, InputError, "frames"),
    ],
)
def test_bad_input_is_refused_before_any_model_runs(arguments, kind, field):
    limits = {"max_turns": 3, "max_frames": 2, "max_text_characters": 50, "max_request_characters": 100}
    with pytest.raises(kind) as caught:
        Analyser(only=["none"], max_request_megapixels=1, **limits).transcript(
            **{"turns": talk("A: secret")} | arguments
        )
    assert caught.value.field == field
    assert "secret" not in str(caught.value)
