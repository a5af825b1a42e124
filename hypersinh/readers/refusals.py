"""Tells someone what to do with a file that holds no words that can be read."""

import re
from pathlib import Path

from hypersinh.errors import UnsupportedFormatError

RECORDING = (
    "This is a recording. Transcribe it first, then add the transcript. Zoom, Teams and Meet can save one; "
    "for a session in the room, noScribe and aTrain make one on your own computer."
)
PICTURE = (
    "This is a picture. If it shows writing, type the words out or have its text recognised (OCR) first. "
    "To read expressions, use the page's Photo tab or `hypersinh classify`."
)
UNKNOWN = "This file holds no text that can be read. Open it in the program that made it, and save it as Word or text."
_OLD_WORD = "This is an old Word file (.doc). Open it in Word, and save it as a Word Document (.docx)."

_BY_ENDING = {
    "mp3 m4a wav aac flac ogg oga opus wma aiff aif amr caf mp4 m4v mov mkv webm avi wmv mpg mpeg 3gp": RECORDING,
    "jpg jpeg png gif heic heif webp tif tiff bmp avif": PICTURE,
    "pages": "This is a Pages document. In Pages, choose File, Export To, Word, and add that file.",
    "numbers": "This is a Numbers spreadsheet. In Numbers, choose File, Export To, Excel, and add that file.",
    "gdoc gsheet": "This is only a link to Google Drive. Open it, choose File, Download, then Word or Excel.",
    "one onepkg": "This is a OneNote notebook. Export the pages as a Word document, and add that file.",
    "ppt pptx odp key": "This is a presentation. Copy its words into a document, and add that file.",
    "eml msg": "This is a saved email. Open it, copy its words, and paste them as a text.",
    "daylio": "This is Daylio's backup. In Daylio, choose More, Export Entries, CSV, and add that file.",
    "7z rar tar gz tgz": "This is a packed folder. Unpack it, and add the file that you want read.",
}
_ADVICE = {f".{ending}": advice for endings, advice in _BY_ENDING.items() for ending in endings.split()}
_SIGNATURES = {
    rb"\xff\xd8\xff|\x89PNG|GIF8[79]a|RIFF....WEBP|....ftyp(?:hei|mif|avif)": PICTURE,
    rb"ID3[\x02-\x04]|\xff[\xfb\xf3\xf2\xf1]|OggS|fLaC|RIFF....(?:WAVE|AVI)|....ftyp|\x1a\x45\xdf\xa3": RECORDING,
}


def refuse_by_name(name: str) -> None:
    if advice := _ADVICE.get(Path(name).suffix.lower()):
        raise UnsupportedFormatError(advice, "file")


def refuse_by_signature(data: bytes, suffix: str) -> None:
    """For a file whose name has lost its ending, or has the wrong one."""
    if suffix == ".doc" and data.startswith(b"\xd0\xcf"):
        raise UnsupportedFormatError(_OLD_WORD, "file")
    for signature, advice in _SIGNATURES.items():
        if re.match(signature, data, re.DOTALL):
            raise UnsupportedFormatError(advice, "file")
