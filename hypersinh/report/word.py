"""Writes a note as a Word document, in plain paragraphs and styles, so that it is easy to go on typing."""

import datetime
import hashlib
import io
import re
from zipfile import BadZipFile, ZipFile

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_LINE_SPACING
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from hypersinh.report.sheet import GROUP_GAP, LINE, LINE_GAP, Line, Section, Sheet

INK, SOFT, ACCENT, FIRST = map(RGBColor.from_string, ("222B2D", "5B6668", "23605C", "8F3047"))
SANS, SERIF = "Calibri", "Cambria"
MARGIN, LABEL_WIDTH = Mm(15), Mm(27)

_NOT_XML = re.compile("[\0-\x1f\ud800-\udfff\ufffe\uffff]")


def write_word(sheet: Sheet) -> bytes:
    document = _blank()
    document.add_paragraph(_clean(sheet.title), "Title")
    document.add_paragraph(_clean(sheet.facts), "Facts")
    for notice in sheet.notices:
        document.add_paragraph(_clean(notice), "Notice")
    for section in sheet.sections:
        heading = document.add_paragraph(style="Heading 1").add_run(_clean(section.heading))
        heading.font.color.rgb = FIRST if section.look == "plain" else INK if section.look else ACCENT
        for number, line in enumerate(section.lines):
            _add_line(document, line, section, is_first=not number)
    document.add_paragraph(sheet.foot, "Caution")

    about = document.core_properties
    about.title, about.author, about.last_modified_by, about.comments = sheet.title, "", "", "Made by hypersinh"
    about.created = about.modified = datetime.datetime.now(datetime.UTC)
    about.identifier = hashlib.sha256(document.part.blob).hexdigest()
    document.save(file := io.BytesIO())
    return file.getvalue()


def is_untouched_note(data: bytes) -> bool:
    """A note that she has gone on typing in is her own document, and is not to be replaced."""
    try:
        with ZipFile(io.BytesIO(data)) as archive:
            digest = hashlib.sha256(archive.read("word/document.xml")).hexdigest()
            return digest.encode() in archive.read("docProps/core.xml")
    except (BadZipFile, KeyError):
        return False


def _add_line(document: Document, line: Line, section: Section, *, is_first: bool) -> None:
    paragraph = document.add_paragraph(style="Normal" if section.own_words else "Line")
    if line.opens:
        paragraph.paragraph_format.space_before = Pt(0 if is_first else GROUP_GAP)
        paragraph.paragraph_format.keep_with_next = True
    if not section.own_words:
        label = paragraph.add_run(f"{_clean(line.label)}\t", "Aside")
        label.bold = line.is_named
    if line.speaker:
        paragraph.add_run(f"{_clean(line.speaker)}: ", "Aside")
    style, marks = (None, ("", "")) if section.own_words else ("Quotation", ("“", "”"))
    for number, words in enumerate(line.words, 1):
        text = f"{marks[0] * (number == 1)}{_clean(words.text)}{marks[1] * (number == len(line.words))} "
        paragraph.add_run(text, style).bold = words.flagged or None
    if line.remark:
        remark = paragraph.add_run(_clean(line.remark), "Aside" if line.words else None)
        if line.opens and section.look:
            remark.bold, remark.font.color.rgb = True, FIRST if section.look == "plain" else SOFT


def _blank() -> Document:
    document = docx.Document()
    page = document.sections[0]
    page.page_width, page.page_height = Mm(210), Mm(297)
    page.left_margin = page.right_margin = page.top_margin = page.bottom_margin = MARGIN
    for name, font, size, colour, height, before, after in (
        ("Normal", SANS, 10, INK, LINE, 0, LINE_GAP),
        ("Title", SERIF, 19, INK, 24, 0, 1),
        ("Facts", SANS, 10, SOFT, LINE, 0, 4),
        ("Notice", SANS, 9.5, FIRST, LINE, 0, GROUP_GAP),
        ("Heading 1", SANS, 11, ACCENT, 14, 10, 3),
        ("Line", SANS, 10, INK, LINE, 0, LINE_GAP),
        ("Caution", SANS, 8, SOFT, 10, 12, 0),
    ):
        styles = document.styles
        style = styles[name] if name in styles else styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH)
        for inherited in style.element.xpath("./w:rPr/w:rFonts | ./w:rPr/w:spacing | ./w:pPr/w:pBdr"):
            inherited.getparent().remove(inherited)  # the template's theme fonts would overrule ours
        style.font.name, style.font.size, style.font.color.rgb = font, Pt(size), colour
        spacing = style.paragraph_format
        spacing.space_before, spacing.space_after, spacing.line_spacing = Pt(before), Pt(after), Pt(height)
        spacing.line_spacing_rule = WD_LINE_SPACING.EXACTLY
    hanging = document.styles["Line"].paragraph_format
    hanging.left_indent, hanging.first_line_indent = LABEL_WIDTH, -LABEL_WIDTH
    hanging.tab_stops.add_tab_stop(LABEL_WIDTH)
    document.styles.add_style("Quotation", WD_STYLE_TYPE.CHARACTER).font.name = SERIF
    aside = document.styles.add_style("Aside", WD_STYLE_TYPE.CHARACTER).font
    aside.size, aside.color.rgb = Pt(9), SOFT
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")  # or Word opens it in compatibility mode
    return document


def _clean(text: str) -> str:
    return _NOT_XML.sub(" ", text)
