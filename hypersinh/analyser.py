"""The one analyser behind HTTP, the command line and Python."""

from __future__ import annotations

from collections.abc import Callable, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from hypersinh.errors import InputError, UnknownModelError, check_limit
from hypersinh.inference.catalogue import Catalogue, Snapshot
from hypersinh.inference.model import Model
from hypersinh.inference.photos import prepare_photo, read_photos
from hypersinh.inference.texts import TALK, Reading
from hypersinh.outcomes import each, fill, good
from hypersinh.results import ImageBatch, ImageResult, TextBatch, TextResult
from hypersinh.settings import Settings
from hypersinh.text.passages import Passages
from hypersinh.vision.photo import Photo

if TYPE_CHECKING:  # the file readers load on first use, so that classifying starts sooner
    from hypersinh.case.intake import CaseFile, FileOptions, Progress
    from hypersinh.case.results import CaseResult
    from hypersinh.inbox.results import InboxResult
    from hypersinh.readers.dates import DateOrder
    from hypersinh.readers.parsed import Parsed
    from hypersinh.timeline.inputs import Entry, Frame, Point, Turn
    from hypersinh.timeline.intake import File, Source
    from hypersinh.timeline.results import FileResult, JournalResult, TranscriptResult

# Rough costs on one core, by which the service tells quick work from slow.
SECONDS_PER_CHARACTER = 4e-5
SECONDS_PER_MEGAPIXEL = 0.015
SECONDS_PER_IMAGE = 0.001
SECONDS_PER_INPUT_PIXEL = 2e-6  # of the network, which tells for one with a pretrained backbone
SECONDS_PER_FACE_SEARCH = 0.06
SECONDS_TO_TAKE_IN = 0.1  # a transcript or a journal


class Analyser:
    """Reads texts, images, transcripts and journals with the live models. It is safe to share between threads.

    Analyser().text("Work has been a lot lately.").predictions["sentiment"].label  # "negative"
    Analyser(models_dir=Path("models"), only=["topic"])                            # any setting, by name
    """

    def __init__(self, settings: Settings | None = None, **overrides: Any) -> None:
        self.settings = Settings(**{**dict(settings or {}), **overrides})
        self.catalogue = Catalogue(self.settings)
        self.admit: Callable[[float], object] = lambda seconds: None
        """Called before each costly step, with its expected seconds. The service queues requests here."""

    def text(self, text: str, models: Sequence[str] | None = None) -> TextResult:
        return self._read_texts([self._checked(text)], models, as_named=True).results[0]

    def texts(self, texts: Sequence[str], models: Sequence[str] | None = None) -> TextBatch:
        """Results in order. A bad text gets a `Failure`, and the rest succeed."""
        if isinstance(texts, str):
            raise InputError("texts must be a list of texts.", "texts")
        check_limit("texts", len(texts), self.settings.max_batch_items, "items")
        characters = sum(len(text) for text in texts if isinstance(text, str))
        check_limit("texts", characters, self.settings.max_request_characters, "characters")
        checked = each(self._checked, texts)
        if not (readable := good(checked)):
            self._text_models(self.catalogue.snapshot(), models)  # a wrong name is still an error
        return TextBatch(
            results=fill(checked, self._read_texts(readable, models, as_named=True).results if readable else [])
        )

    def image(self, image: bytes, model: str | None = None, *, detect: bool = True) -> ImageResult:
        chosen, photo = self._image_model(model), self._open(image)
        self._admit_photos("image", [photo], chosen, detect)
        return read_photos([prepare_photo(photo, chosen, detect=detect)], chosen, model)[0]

    def images(self, images: Sequence[bytes], model: str | None = None, *, detect: bool = True) -> ImageBatch:
        """Results in order. A bad image gets a `Failure`, and the rest succeed."""
        if isinstance(images, bytes):
            raise InputError("images must be a list of images.", "images")
        check_limit("images", len(images), self.settings.max_batch_items, "items")
        chosen, opened = self._image_model(model), each(self._open, images)
        self._admit_photos("images", good(opened), chosen, detect)
        prepared = fill(opened, each(lambda photo: prepare_photo(photo, chosen, detect=detect), good(opened)))
        return ImageBatch(results=fill(prepared, read_photos(good(prepared), chosen, model)))

    def transcript(
        self,
        turns: Source[Turn],
        client: str | Sequence[str] | None = None,
        frames: Sequence[Frame | tuple[float, bytes] | dict[str, Any]] = (),
        models: Sequence[str] | None = None,
        *,
        client_face: Point | None = None,
        detect: bool = True,
        **how: Any,
    ) -> TranscriptResult:
        """Analyse a file, or a list of turns. Without `client`, who the client is will be a guess.

        Analyser().transcript("session.vtt", client="Maya")
        Analyser().transcript([{"speaker": "Maya", "text": "I'm fine.", "start": 4}], frames=[(5.0, jpeg_bytes)])

        `client_face` says where the client's face is in frames that show several, as fractions of width and height.
        `how` is as for `report`.
        """
        from hypersinh.inbox.intake import READ_AS_INBOX, looks_like_inbox
        from hypersinh.readers.parsed import ReadOptions
        from hypersinh.timeline.analysis import analyse_transcript, compare_frames
        from hypersinh.timeline.frames import see_frames, take_frames
        from hypersinh.timeline.intake import take_turns
        from hypersinh.timeline.mismatches import EXPRESSION
        from hypersinh.timeline.speakers import find_speakers

        self.admit(SECONDS_TO_TAKE_IN)
        spoken, clients, parsed = take_turns(turns, client, ReadOptions(**how), self.settings)
        speakers, stills = find_speakers(spoken, clients), take_frames(frames, spoken, self.settings)
        face_model = self.catalogue.snapshot().models.get(EXPRESSION) if stills else None
        if stills:
            self._admit_photos("frames", [photo for _, photo in stills], face_model, detect)
        texts, names = [turn.text for turn in spoken], [turn.speaker for turn in spoken]
        reading = self._read_texts(texts, models, names, also=[TALK, *self._own_models()])
        seen = see_frames(stills, face_model, detect=detect) if face_model else None
        result = analyse_transcript(spoken, reading, speakers, client_guessed=not clients)
        if stills:
            compare_frames(result, seen, client_face)
        if parsed and looks_like_inbox(parsed):
            result.looks_like_inbox = True
            result.summary.notes.insert(0, READ_AS_INBOX)
        result.summary.notes += self._account_for(parsed, result, models)
        return result

    def journal(self, entries: Source[Entry], models: Sequence[str] | None = None, **how: Any) -> JournalResult:
        """Analyse a file, or a list of entries, in date order. `how` is as for `report`.

        Analyser().journal("diary.xlsx", date_order="day-first")
        Analyser().journal([{"date": "2026-03-14", "text": "Slept badly again."}])
        """
        from hypersinh.readers.parsed import ReadOptions
        from hypersinh.timeline.analysis import analyse_journal
        from hypersinh.timeline.intake import take_entries

        self.admit(SECONDS_TO_TAKE_IN)
        dated, parsed = take_entries(entries, ReadOptions(**how), self.settings)
        reading = self._read_texts([text for _, text in dated], models, also=[TALK, *self._own_models()])
        result = analyse_journal(dated, reading)
        result.summary.notes += self._account_for(parsed, result, models)
        return result

    def report(
        self,
        file: File,
        client: str | Sequence[str] | None = None,
        frames: Sequence[Frame | tuple[float, bytes] | dict[str, Any]] = (),
        models: Sequence[str] | None = None,
        *,
        client_face: Point | None = None,
        detect: bool = True,
        **how: Any,
    ) -> TranscriptResult | JournalResult:
        """Analyse a file as whichever it is, a transcript or a journal. `how` overrules any of `ReadOptions`.

        Analyser().report("chat.txt", merge={"Maya's iPhone": "Maya"}).read_as.layout  # "dated-chat"
        Analyser().report("check-ins.xlsx", text_columns=["How was today?"], date_order="day-first")
        """
        from hypersinh.readers.parsed import ReadOptions
        from hypersinh.timeline.intake import take_file

        self.admit(SECONDS_TO_TAKE_IN)
        if (client or frames) and not how.get("kind"):
            how["kind"] = "transcript"
        read = take_file(file, ReadOptions(**how), self.settings)
        if read.parsed.kind == "journal":
            return self.journal(read, models)
        return self.transcript(read, client, frames, models, client_face=client_face, detect=detect)

    def case(
        self,
        files: Sequence[CaseFile],
        client: str | Sequence[str] | None = None,
        models: Sequence[str] | None = None,
        *,
        options: Sequence[FileOptions | Mapping[str, Any]] = (),
        date_order: DateOrder | None = None,
        progress: Progress = lambda done, total: None,
    ) -> CaseResult:
        """Compare one client's transcripts and journals. `options` has an item for each file.

        Analyser().case(["2026-03-07.vtt", "2026-03-14.vtt", "diary.docx"], client="Maya").topics[0].sessions  # [0, 1]
        Analyser().case(["first.txt", "second.txt"], options=[{"date": "2026-03-07"}, {"date": "2026-03-14"}])
        """
        from hypersinh.case.intake import CaseReader

        self.admit(SECONDS_TO_TAKE_IN * min(len(files), self.settings.max_batch_items))
        reader = CaseReader(
            self.settings,
            lambda file, clients: self.report(file, clients, models=models),
            lambda characters: self.admit(SECONDS_PER_CHARACTER * characters),
        )
        return reader.read(files, client, options, date_order, progress)

    def inbox(self, file: File, models: Sequence[str] | None = None, **how: Any) -> InboxResult:
        """Put a table of many people's messages in reading order, and count them. `how` is as for `report`.

        Analyser().inbox("inbox.csv", speaker_column="From").messages[0].group  # "plain"
        """
        from hypersinh.inbox.analysis import analyse_inbox
        from hypersinh.inbox.intake import take_messages
        from hypersinh.readers.parsed import ReadOptions

        self.admit(SECONDS_TO_TAKE_IN)
        parsed = take_messages(file, ReadOptions(**how), self.settings)
        reading = self._read_texts([item.text for item in parsed.items], models, also=self._own_models())
        result = analyse_inbox(parsed, reading.results)
        result.notes += self._account_for(parsed, result, models)
        return result

    def _account_for(self, parsed: Parsed | None, result: FileResult, models: Sequence[str] | None) -> list[str]:
        """Add how a file was read, screen what was set aside, and return the notes on both."""
        from hypersinh.timeline.provenance import read_as, reading_notes, screened

        if not parsed:
            return []
        result.read_as = read_as(parsed)
        result.set_aside = screened(parsed, lambda texts: self._read_texts(texts, models).results)
        return reading_notes(parsed, result.set_aside)

    def _own_models(self) -> list[str]:
        """A practice's own models read its files too, unless `text_models` has been set to say which do."""
        store, is_set = self.catalogue.store, self.settings.text_models != Settings.model_fields["text_models"].default
        return [] if is_set else [name for name in store.names() if not store.shipped(name)]

    def _checked(self, text: str) -> str:
        if not isinstance(text, str):
            raise InputError("text must be a string.", "text")
        check_limit("text", len(text), self.settings.max_text_characters, "characters")
        if not text.strip():
            raise InputError("text is blank.", "text")
        return text

    def _read_texts(
        self,
        texts: Sequence[str],
        names: Sequence[str] | None,
        speakers: Sequence[str] | None = None,
        also: Sequence[str] = (),
        *,
        as_named: bool = False,
    ) -> Reading:
        """Unless models are named, those of `also` that are on read the texts too."""
        snapshot = self.catalogue.snapshot()
        models = self._text_models(snapshot, names)
        if not as_named:  # a summary looks for `topic`, whichever version was asked for
            if len({model.version.name for model in models.values()}) < len(models):
                raise InputError("A file is read by one version of each model. Send it once for each.", "models")
            models = {model.version.name: model for model in models.values()}
        for name in () if names else also:
            if (model := snapshot.models.get(name)) and model.manifest.input == "text":
                models[name] = model
        self.admit(SECONDS_PER_CHARACTER * sum(map(len, texts)))
        passages = Passages(texts, speakers)
        check_limit("text", len(passages.sentences), self.settings.max_request_sentences, "sentences")
        reading = Reading(passages, models, snapshot.shipped)
        if broken := [
            name for name in names or self.settings.text_models if name not in models and name in snapshot.problems
        ]:
            for result in reading.results:
                result.unavailable = broken
        return reading

    def _text_models(self, snapshot: Snapshot, names: Sequence[str] | None) -> dict[str, Model]:
        if isinstance(names, str):
            names = [names]
        defaults = self.settings.text_models
        names = (
            names
            or [name for name in defaults if name in snapshot.models or ":" in name]
            or [name for name in defaults if name in snapshot.problems]
            or [name for name, model in snapshot.models.items() if model.manifest.input == "text"]
        )
        if not names:
            raise UnknownModelError("No text model is on.", "models")
        models = {name: snapshot.get(name, "models") for name in names}
        for name, model in models.items():
            if model.manifest.input != "text":
                raise InputError(f"Model {name!r} reads images, not text.", "models")
        return models

    def _open(self, image: bytes) -> Photo:
        if not isinstance(image, bytes | bytearray):
            raise InputError("image must be the bytes of an image file.", "image")
        return Photo(image, self.settings.max_image_megapixels)

    def _image_model(self, name: str | None) -> Model:
        model = self.catalogue.snapshot().get(name or self.settings.image_model)
        if model.manifest.input == "text":
            raise InputError(f"Model {model.version.name!r} reads text, not images.", "model")
        return model

    def _admit_photos(self, field: str, photos: Sequence[Photo], model: Model | None, detect: bool) -> None:
        megapixels = round(sum(photo.megapixels for photo in photos), 3)
        check_limit(field, megapixels, self.settings.max_request_megapixels, "megapixels")
        searching = detect and model and model.manifest.input == "face"
        each_image = SECONDS_PER_FACE_SEARCH if searching else SECONDS_PER_IMAGE
        if model and not searching:
            each_image = max(each_image, SECONDS_PER_INPUT_PIXEL * model.shape[0] * model.shape[1])
        self.admit(each_image * len(photos) + SECONDS_PER_MEGAPIXEL * megapixels)
