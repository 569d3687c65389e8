"""How reading grows from 100 to 1,000 pages and from 10,000 to 100,000 rows.

    python benchmarks/documents_scaling.py [--times N]

Each file is generated, then read through a fresh worker. The figures are that worker's CPU time and peak
memory, less those for a file of one page or row. Needs Linux.
"""

import argparse
import csv
import json
import random
import subprocess
import sys
import tempfile
from datetime import date, timedelta
from pathlib import Path

import docx
import pptx
import xlsxwriter
from reportlab.lib.styles import getSampleStyleSheet
from reportlab.platypus import PageBreak, Paragraph, SimpleDocTemplate, Table

READ = """
import json, resource, sys, time
from pathlib import Path
from quoth.lib.documents import Document, read_documents
(document,) = read_documents([(sys.argv[1], Path(sys.argv[1]))], in_repository=False)
assert isinstance(document, Document), document
worker, stored = resource.getrusage(resource.RUSAGE_CHILDREN), document.to_json()
started = time.perf_counter()
last = Document.from_json(stored).locate(document.line_count, document.line_count)
loading = time.perf_counter() - started
print(json.dumps([worker.ru_utime + worker.ru_stime, worker.ru_maxrss / 1024, loading, str(last)]))
"""
RANDOM = random.Random(1)
WORDS = ["".join(RANDOM.choices("etaoinshrdlucm", k=RANDOM.randint(2, 9))) for _ in range(5000)]
HEADER = ["Order", "Customer", "Town", "Due", "Quantity", "Price", "Discount", "Note"]


def sentence(length):
    return " ".join(RANDOM.choices(WORDS, k=length)).capitalize() + "."


def small_table():
    return [HEADER[4:7], *([str(RANDOM.randrange(9999)) for _ in range(3)] for _ in range(4))]


def records(count):
    for number in range(count):
        due = date(2030, 1, 1) + timedelta(RANDOM.randrange(999))
        amounts = RANDOM.randrange(999), round(RANDOM.uniform(1, 9999), 2), RANDOM.randrange(40) / 100
        yield [number, sentence(2), RANDOM.choice(WORDS), due, *amounts, sentence(6)]


def write_pdf(file, pages):
    styles, story = getSampleStyleSheet(), []
    for _ in range(pages):
        story += [Paragraph(sentence(4), styles["Heading1"]), Table(small_table())]
        story += [*(Paragraph(sentence(80), styles["BodyText"]) for _ in range(5)), PageBreak()]
    SimpleDocTemplate(str(file)).build(story)


def write_docx(file, pages):
    document = docx.Document()
    for _ in range(pages):
        document.add_heading(sentence(4))
        for row, values in zip(document.add_table(5, 3).rows, small_table(), strict=True):
            for cell, value in zip(row.cells, values, strict=True):
                cell.text = value
        for _ in range(5):
            paragraph = document.add_paragraph()
            for index in range(4):
                paragraph.add_run(sentence(20) + " ").bold = index == 2
    document.save(file)


def write_pptx(file, pages):
    deck = pptx.Presentation()
    for _ in range(pages):
        slide = deck.slides.add_slide(deck.slide_layouts[1])
        slide.shapes.title.text = sentence(4)
        slide.placeholders[1].text = "\n".join(sentence(12) for _ in range(5))
    deck.save(file)


def write_html(file, pages):
    sections = (
        f"<h2>{sentence(4)}</h2>" + "".join(f"<p>{sentence(80)}" for _ in range(5)) for _ in range(pages)
    )
    file.write_text("<!doctype html>" + "\n".join(sections))


def write_xlsx(file, rows):
    with xlsxwriter.Workbook(file, {"default_date_format": "yyyy-mm-dd"}) as book:
        sheet = book.add_worksheet()
        sheet.set_column(5, 5, None, book.add_format({"num_format": "#,##0.00"}))
        sheet.set_column(6, 6, None, book.add_format({"num_format": "0%"}))
        for index, values in enumerate([HEADER, *records(rows)]):
            sheet.write_row(index, 0, values)


def write_csv(file, rows):
    with file.open("w", newline="") as stream:
        csv.writer(stream).writerows([HEADER, *records(rows)])


def measure(write, file, size):
    write(file, size)
    runs = [json.loads(subprocess.check_output([sys.executable, "-c", READ, file])) for _ in range(3)]
    return min(runs)


def main():
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("--times", type=int, default=10, help="how much larger the larger file is")
    times = parser.parse_args().times
    writers = {"pdf": write_pdf, "docx": write_docx, "pptx": write_pptx, "html": write_html}
    with tempfile.TemporaryDirectory() as folder:
        for ending, write in (writers | {"xlsx": write_xlsx, "csv": write_csv}).items():
            size = 100 if ending in writers else 10_000
            file = Path(folder, f"file.{ending}")
            base, small, large = (measure(write, file, count) for count in (1, size, size * times))
            cpu = f"CPU {small[0] - base[0]:.2f} → {large[0] - base[0]:.2f} s (+{base[0]:.2f})"
            memory = f"memory {small[1] - base[1]:.0f} → {large[1] - base[1]:.0f} MB (+{base[1]:.0f})"
            stored = f"stored form loads in {large[2] * 1000:.0f} ms and ends at {large[3]}"
            print(f"{ending:5}{size:,} → {size * times:,}: {cpu}, {memory}, {stored}", flush=True)


if __name__ == "__main__":
    main()
