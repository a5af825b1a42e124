import pytest

from hypersinh.readers.documents import Document
from hypersinh.readers.files import read_file
from hypersinh.settings import Settings
from tests.support import documents
from tests.support.documents import word_paragraph as paragraph

SETTINGS = Settings()


def read(name, data):
    parsed = read_file(Document(name, data, SETTINGS))
    turns = [(item.speaker or str(item.date.date()), item.text) for item in parsed.items]
    return turns, [(aside.text, aside.reason) for aside in parsed.set_aside]


def run(text, tag="t"):
    return f"<w:r><w:{tag}>{text}</w:{tag}></w:r>"


def test_word_is_read_as_it_shows_with_its_changes_accepted():
    changed = (
        f"<w:p>{run('Jo: I am ')}<w:ins>{run('not ')}</w:ins><w:del>{run('really ', 'delText')}</w:del>"
        f"<w:moveFrom>{run('today ')}</w:moveFrom><w:sdt><w:sdtContent>{run('coping ')}</w:sdtContent></w:sdt>"
        f"<w:fldSimple>{run('this ')}</w:fldSimple><w:moveTo>{run('Monday.')}</w:moveTo>"
        f"<w:r><w:br w:type='page'/><w:t>Sam: Go on.</w:t><w:footnoteReference w:id='2'/></w:r></w:p>"
    )
    unknown = f"<w:p><w:r><w:unknown>{paragraph('I want out.')}</w:unknown></w:r></w:p>"
    parts = {"header1": paragraph("Private"), "comments": f"<w:comment w:id='1'>{paragraph('tearful')}</w:comment>"}
    assert read("a.docx", documents.word_xml(changed + unknown, **parts)) == (
        [("Jo", "I am not coping this Monday."), ("Sam", "Go on.")],
        [("I want out.", "Text in a drawing"), ("Private", "Page header"), ("tearful", "Comment in the margin")],
    )


def test_opendocument_notes_boxes_and_deletions():
    book = documents.odfdo.Document("text")
    book.body.clear()
    for xml in (
        "<text:tracked-changes><text:deletion><text:p>gone</text:p></text:deletion></text:tracked-changes>",
        "<text:p>Jo: I am <office:annotation><text:p>tearful</text:p></office:annotation>low.<draw:frame>"
        "<draw:text-box><text:p>I want out.</text:p></draw:text-box></draw:frame></text:p>",
        "<text:list><text:list-item><text:p>Sam:<text:tab/>Go<text:s/>on.</text:p></text:list-item></text:list>",
    ):
        book.body.append(documents.odfdo.Element.from_tag(xml))
    assert read("a.odt", documents.saved(book)) == (
        [("Jo", "I am low.\nI want out."), ("Sam", "Go on.")],
        [("tearful", "Comment in the margin")],
    )


def test_rtf_headers_boxes_deletions_and_emoji():
    data = (
        rb"{\rtf1\ansi{\header\pard {\b Private}\par}Jo: I am {\cf1\deleted\revauthdel1 not }low \u-10179?\u-8674?\par "
        rb"{\shp{\*\shpinst{\shptxt I want out.}}}Sam: Caf\'e9?\par}"
    )
    assert read("a.doc", data) == (
        [("Jo", "I am low 😞"), ("Sam", "Café?")],
        [("Private", "Page header"), ("I want out.", "Text in a drawing")],
    )


def test_a_pdfs_footer_stays_out_of_a_turn_that_crosses_pages():
    lines = ["Sam: How are you?", "Jo: I am", "not coping.", "Sam: Go on."]
    turns, aside = read("a.pdf", documents.pdf(lines, per_page=2, footer="Private - page {} of {}"))
    assert turns == [("Sam", "How are you?"), ("Jo", "I am\nnot coping."), ("Sam", "Go on.")]
    assert [text for text, _ in aside] == ["Private - page 1 of 2", "Private - page 2 of 2"]


def test_a_zipped_chat_is_read_without_what_the_app_wrote():
    chat = (
        "[14/03/2026, 19:10:00] Jo: \u200eMessages are encrypted.\n[14/03/2026, 19:11:00] Jo: I am low\nSam: said no\n"
        "\u200e[14/03/2026, 19:12:00] Sam: \u200eBild weggelassen\n"
        "[14/03/2026, 19:13:00] Sam: Oh? <This message was edited>"
    )
    turns, aside = read("chat.zip", documents.zipped({"_chat.txt": chat, "photo.jpg": "x"}))
    assert turns == [("Jo", "I am low\nSam: said no"), ("Sam", "Oh?")]
    assert [text for text, _ in aside] == ["Messages are encrypted.", "Bild weggelassen", "<This message was edited>"]


def test_merged_cells_and_a_sheet_for_each_month():
    book = documents.openpyxl.Workbook()
    for sheet, month in ((book.active, "03"), (book.create_sheet(), "04")):
        for row in ([], [None, "Date", "Entry"], [None, f"2026-{month}-02", "Bad."], [None, None, "Better."]):
            sheet.append(row)
        sheet.merge_cells("B3:B4")
    parsed = read_file(Document("a.xlsx", documents.saved(book), SETTINGS))
    assert [(item.date.month, item.text) for item in parsed.items] == [
        (m, t) for m in (3, 4) for t in ("Bad.", "Better.")
    ]
    assert parsed.doubts == []


@pytest.mark.parametrize(
    ("name", "heading", "date"),
    [
        ("a.txt", "Date: 14 March 2026", "2026-03-14"),
        ("a.txt", "Weekly-20260314_140000-Meeting Recording", "2026-03-14"),
        ("GMT20260314-140000_Recording.txt", "", "2026-03-14"),
        ("Jo_2026_03_14.txt", "Date of birth: 21 May 1990", "2026-03-14"),
        ("session 14.03.26.txt", "", "2026-03-14"),
        ("session 03.04.26.txt", "", "None"),
    ],
)
def test_a_sessions_date_comes_from_its_heading_or_its_name(name, heading, date):
    parsed = read_file(Document(name, f"{heading}\nSam: How are you?\nJo: Low.\nSam: Go on.".encode(), SETTINGS))
    assert (parsed.kind, str(parsed.date)) == ("transcript", date)
