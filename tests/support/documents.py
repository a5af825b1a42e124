"""Saves paragraphs and rows in each container that the readers open."""

import csv
import html
import io
import zipfile

import docx
import odfdo
import openpyxl


def saved(book):
    book.save(file := io.BytesIO())
    return file.getvalue()


def zipped(parts):
    with zipfile.ZipFile(file := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in parts.items():
            archive.writestr(name, content)
    return file.getvalue()


def word_xml(body, **side_parts):
    """A Word file with this XML for its body, and for parts such as header1."""
    space = 'xmlns:w="http://schemas.openxmlformats.org/wordprocessingml/2006/main"'
    parts = {f"word/{name}.xml": f"<w:part {space}>{xml}</w:part>" for name, xml in side_parts.items()}
    document = f"<w:document {space}><w:body>{body}</w:body></w:document>"
    return zipped({"[Content_Types].xml": "<Types/>", "word/document.xml": document} | parts)


def word_paragraph(text):
    pieces = html.escape(text).replace("\t", "</w:t><w:tab/><w:t>").replace("\n", "</w:t><w:br/><w:t>")
    return f"<w:p><w:r><w:t>{pieces}</w:t></w:r></w:p>"


def word(lines):
    return word_xml("".join(map(word_paragraph, lines)))


def word_table(rows):
    document = docx.Document()
    table = document.add_table(0, max(map(len, rows)))
    for row in rows:
        for cell, value in zip(table.add_row().cells, row, strict=False):
            cell.text = value
    return saved(document)


def opendocument(lines=(), rows=()):
    document = odfdo.Document("text")
    document.body.clear()
    document.body.extend([odfdo.Paragraph(line) for line in lines])
    if rows:
        cells = (
            "".join(f"<table:table-cell><text:p>{html.escape(c)}</text:p></table:table-cell>" for c in r) for r in rows
        )
        xml = "".join(f"<table:table-row>{row}</table:table-row>" for row in cells)
        document.body.append(odfdo.Element.from_tag(f"<table:table>{xml}</table:table>"))
    return saved(document)


def rtf(lines=(), rows=()):
    def escaped(text):
        text = text.replace("\\", "\\\\").replace("{", "\\{").replace("}", "\\}").replace("\t", "\\tab ")
        return "".join(c if c.isascii() else f"\\u{ord(c)}?" for c in text)

    body = "".join(f"{escaped(line)}\\par\n" for line in lines)
    body += "".join("\\trowd " + "".join(f"{escaped(cell)}\\cell " for cell in row) + "\\row\n" for row in rows)
    return f"{{\\rtf1\\ansi{{\\fonttbl{{\\f0 Arial;}}}}\\f0 {body}}}".encode()


def web_page(lines):
    return b"<!doctype html><title>a</title>" + "".join(f"<p>{html.escape(x)}</p>" for x in lines).encode()


def pdf(lines, per_page=40, footer="Page {} of {}"):
    pages = [lines[at : at + per_page] for at in range(0, len(lines), per_page)] or [[]]
    kids = " ".join(f"{4 + 2 * at} 0 R" for at in range(len(pages)))
    objects = ["<</Type/Catalog/Pages 2 0 R>>", f"<</Type/Pages/Kids[{kids}]/Count {len(pages)}>>"]
    objects.append("<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>")
    for number, page in enumerate(pages, 1):
        shown = [*page, footer.format(number, len(pages))] if page else []
        texts = "".join(f"<{line.expandtabs().encode('cp1252', 'replace').hex()}> Tj T* " for line in shown)
        stream = f"BT /F 9 Tf 14 TL 20 800 Td {texts}ET"
        objects.append(
            f"<</Type/Page/Parent 2 0 R/MediaBox[0 0 2000 842]/Resources<</Font<</F 3 0 R>>>>"
            f"/Contents {len(objects) + 2} 0 R>>"
        )
        objects.append(f"<</Length {len(stream)}>>stream\n{stream}\nendstream")
    body = "".join(f"{number} 0 obj\n{content}\nendobj\n" for number, content in enumerate(objects, 1))
    return f"%PDF-1.4\n{body}trailer<</Root 1 0 R>>\n%%EOF".encode()


def workbook(*sheets):
    book = openpyxl.Workbook()
    for rows in sheets:
        sheet = book.create_sheet()
        for row in rows:
            sheet.append(row)
    return saved(book)


def delimited(rows, mark=",", encoding="utf-8"):
    csv.writer(text := io.StringIO(), delimiter=mark).writerows(rows)
    return text.getvalue().encode(encoding)


TEXT_FILES = {
    "a.txt": lambda lines: "\n".join(lines).encode(),
    "notepad.txt": lambda lines: "\r\n".join(lines).encode("utf-16"),
}
DOCUMENTS = TEXT_FILES | {"a.docx": word, "a.odt": opendocument, "a.rtf": rtf, "a.pdf": pdf, "a.html": web_page}
TABLES = {
    "a.csv": delimited,
    "excel.csv": lambda rows: delimited(rows, ";", "cp1252"),
    "unicode.txt": lambda rows: delimited(rows, "\t", "utf-16"),
    "a.xlsx": workbook,
    "table.docx": word_table,
    "table.odt": lambda rows: opendocument(rows=rows),
    "table.rtf": lambda rows: rtf(rows=rows),
    "table.md": lambda rows: "\n".join(f"| {' | '.join(row)} |" for row in rows).encode(),
}
