"""Tables as people save them give the clean file's result, or a message that names the cause."""

import gzip

import pytest
from openpyxl import Workbook

from gazemix import GazemixError
from gazemix.analysis.io.tables import read_table

CLEAN = "participant,image,x\n007,Citroën,1.5\n012,b,-20.25\n"
SEMICOLONS = CLEAN.replace(",", ";").replace(".", ",")
SAVED = {
    "clean": CLEAN,
    "semicolons and decimal commas": SEMICOLONS,
    "a mark, a blank row and a blank column": "\ufeff" + SEMICOLONS.replace("\n", ";\r\n") + ";;;\r\n",
    "tabs": CLEAN.replace(",", "\t"),
    "blanks": CLEAN.replace(",", "  "),
    "blanks after commas": CLEAN.replace(",", ", "),
    "letter case": CLEAN.replace("participant,image,x", " Participant ,IMAGE,X"),
    "a title": "Study 2, run in May\n\n" + CLEAN,
    "Excel's hint": "sep=;\n" + SEMICOLONS,
    "blank rows": CLEAN.replace("\n", "\n\n"),
    "a closing total": CLEAN + "Total,,-18.75\n",
    "joined files": CLEAN.replace("012", "participant,image,x\n012"),
    "quoted decimal commas": CLEAN.replace("1.5", '"1,5"').replace("-20.25", '"-20,25"'),
    "row names from R": '"","participant","image","x"\n"1","007","Citroën",1.5\n"2","012","b",-20.25\n',
    "ids guarded as text": CLEAN.replace("007", '="007"').replace("012", "'012"),
    "a true minus sign": CLEAN.replace("-", "\N{MINUS SIGN}"),
    "accents in two characters": CLEAN.replace("ë", "e\N{COMBINING DIAERESIS}"),
    "old Mac line ends": CLEAN.replace("\n", "\r"),
    "cp1252": CLEAN.encode("cp1252"),
    "utf-16": CLEAN.replace(",", "\t").encode("utf-16"),
    "gzip": gzip.compress(CLEAN.encode()),
}
REFUSED = {
    'participant,image,x\n1,a,"1,234"\n': r"row 2, column x: '1,234' may be 1.234 or 1234",
    "participant,image,x\n1,a,1.5\n2,b,abc\n": r"row 3, column x: found 'abc'",
    "A title\nparticipant,image,x\n1,a,1.5\n\n2,b,\n": r"row 5, column x: found an empty cell",
    "participant,image,x\n1,a,1,5\n": r"row 2: 4 cells stand under 3",
    'participant,image,x\n1,"a,1\n2,b,3\n': r"row 2: a quotation mark is not closed",
    "participant,image,x\n1,a,1\n2,b": r"row 3: the file ends in mid-row",
    "participant,image,x\n,a,1\n": r"row 2, column participant: the cell is empty",
    "partcipant,image,x\n1,a,1\n": r"no column 'participant'. Did you mean 'partcipant'",
    "participant,image,x,x\n1,a,1,2\n": r"two different columns are named 'x'",
    "participant;image;x\n1;a;659\n2;b;1.508\n": r"row 3, column x: '1.508' may be 1.508 or 1508",
    "": r"is empty",
    "\0\1\2": r"not a table",
}


def contents(path):
    sheet = read_table(path, ["participant", "image", "x"])
    return [*map(list, (sheet.text("participant"), sheet.text("image"), sheet.numbers("x")))]


@pytest.mark.parametrize("name", SAVED)
def test_saved_forms(tmp_path, name):
    saved = SAVED[name]
    (tmp_path / "t.csv").write_bytes(saved if isinstance(saved, bytes) else saved.encode())
    assert contents(tmp_path / "t.csv") == [["007", "012"], ["Citroën", "b"], [1.5, -20.25]]


@pytest.mark.parametrize("text", REFUSED)
def test_refusals_name_the_place(tmp_path, text):
    (tmp_path / "t.csv").write_text(text)
    with pytest.raises(GazemixError, match=rf"t\.csv.*{REFUSED[text]}"):
        contents(tmp_path / "t.csv")


def test_labels_that_differ_only_in_case_are_one(tmp_path):
    (tmp_path / "t.csv").write_text("task\nFREE\nfree\nfree\nP1\np1\na\nA\n")
    assert read_table(tmp_path / "t.csv").labels("task").tolist() == [*["free"] * 3, "P1", "P1", "a", "A"]


def test_a_workbook_with_notes_a_title_and_formatted_ids(tmp_path):
    book = Workbook()
    book.active.append(["Notes on the study"])
    sheet = book.create_sheet()
    for row in (["Study 2"], [], ["Participant", "Image", "X"], [7, "Citroën", 1.5], ["012", "b", -20.25]):
        sheet.append([None, *row])
    sheet["B4"].number_format = "000"
    book.save(tmp_path / "t.xlsx")
    assert contents(tmp_path / "t.xlsx") == [["007", "012"], ["Citroën", "b"], [1.5, -20.25]]


@pytest.mark.parametrize(
    ("cells", "values"),
    [("1.234,5\n7", [1234.5, 7]), ("1,234\n0,5", [1.234, 0.5]), ("1,234\n10.25", [1234, 10.25])],
)
def test_other_cells_settle_what_a_comma_means(tmp_path, cells, values):
    (tmp_path / "t.csv").write_text("id;x\n" + "".join(f"a;{cell}\n" for cell in cells.split()))
    assert read_table(tmp_path / "t.csv", ["id", "x"]).numbers("x").tolist() == values
