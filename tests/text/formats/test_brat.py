import io
import tarfile
import zipfile

import pytest

from pyrecipe.errors import DoubtfulReading, InputError, SkippedFile
from pyrecipe.text import Recipe, read

TEXT = "Lysis 🧪\n\n  Add 5 µl of buffer.\nLet the tube cool.\n"
SPANS = [("Action", "Add"), ("Amount", "5 µl"), ("Reagent", "buffer"), ("Location", "tube")]
EXPECTED = [
    ("Lysis 🧪", []),
    ("Add 5 µl of buffer.", SPANS[:3]),
    ("Let the tube cool.", SPANS[3:]),
]


def standoff(text, spans=SPANS, count=len):
    lines = []
    for number, (name, words) in enumerate(spans, 1):
        start = count(text[: text.index(words)])
        lines.append(f"T{number}\t{name} {start} {start + count(words)}\t{words}\n")
    return "".join(lines)


def marked(sentences):
    return [(s.text, [(e.type, s.text[e.start : e.end]) for e in s.entities]) for s in sentences]


@pytest.mark.parametrize("path", ["lab", "lab/a.txt", "lab/a.ann"])
def test_each_line_is_a_sentence(write, path):
    others = "E1\tAction:T1 Acts-on:T3\nR1\tMeasure Arg1:T3 Arg2:T2\n*\tEquiv T1 T2\n"
    write("lab/a.txt", TEXT)
    write("lab/a.ann", standoff(TEXT) + others + "#1\tAnnotatorNotes T1\ta note\nThat goes on\n")
    write("lab/annotation.conf", "[entities]\nAction\n")
    sentences = read(path)
    assert marked(sentences) == EXPECTED
    assert [s.place for s in sentences] == ["lab/a.txt:1", "lab/a.txt:3", "lab/a.txt:4"]
    assert {(s.recipe, s.actions, s.split) for s in sentences} == {("a", None, None)}


CRLF = TEXT.replace("\n", "\r\n")
MIXED = TEXT.replace("\n", "\r\n", 1)


@pytest.mark.parametrize(
    ("saved", "annotations"),
    [
        (CRLF, standoff(CRLF).replace("\n", "\r\n")),
        (CRLF, standoff(TEXT)),
        (TEXT, standoff(CRLF)),
        (MIXED, standoff(MIXED)),
        ("\ufeff" + TEXT, standoff(TEXT)),
        ("\ufeff" + TEXT, standoff("\ufeff" + TEXT)),
        (CRLF.encode("utf-16"), standoff(TEXT).encode("utf-16")),
        (TEXT, standoff(TEXT, count=lambda text: len(text.encode()))),
        (TEXT, standoff(TEXT, count=lambda text: len(text.encode("utf-16-le")) // 2)),
        (TEXT, standoff(TEXT).replace("\t", "  ")),
        (TEXT, standoff(TEXT, [*SPANS, ("Amount", " 5 µl "), ("Action", "Add")])),
    ],
)
def test_offsets_fit_however_they_were_counted(write, saved, annotations):
    write("a.ann", annotations)
    assert marked(read(write("a.txt", saved))) == EXPECTED


def test_discontinuous_and_overlapping_spans(write):
    write(
        "a.ann",
        "T1\tAction 0 3;13 17\tLet cool\nT2\tLocation 8 12\ttube\nT3\tX 19 22;23 27\tDry well",
    )
    assert marked(read(write("a.txt", "Let the tube cool.\nDry\nwell.\nEnd."))) == [
        ("Let the tube cool.", [("Action", "Let the tube cool"), ("Location", "tube")]),
        ("Dry\nwell.", [("X", "Dry\nwell")]),
        ("End.", []),
    ]


def test_a_paragraph_is_split_but_not_within_an_entity(write):
    text = "It was still raining. " * 50 + "We met in St. Louis. It cleared."
    write("a.ann", standoff(text, [("Place", "St. Louis")]))
    assert marked(read(write("a.txt", text)))[49:] == [
        ("It was still raining.", []),
        ("We met in St. Louis.", [("Place", "St. Louis")]),
        ("It cleared.", []),
    ]


@pytest.mark.parametrize(
    ("annotations", "message"),
    [
        (standoff("Title\n" + TEXT), r"a.ann:1: the span is 'Add', but a.txt has .* of 4 spans"),
        ("T1\tAction 90 99\tAdd", "a.ann:1: the span is 'Add', but a.txt ends before that"),
        ("T1\tAction 9 3\tAdd", "a.ann:1: the span 9 3 ends before it starts"),
        ("T1\tAction 0 5\tLysis\nT2\tAction five\tAdd", "a.ann:2: expected an id, a type"),
        ("Some notes", "a.ann:1: expected an id, a type"),
    ],
)
def test_faulty_annotations_are_refused(write, annotations, message):
    write("a.ann", annotations)
    with pytest.raises(InputError, match=message):
        read(write("a.txt", TEXT))


def test_a_rare_misquote_and_an_empty_file_are_doubts(write):
    write("a.ann", standoff(TEXT, SPANS * 3).replace("\ttube", "\ttub", 1))
    with pytest.warns(DoubtfulReading, match="a.ann:4: the span is 'tub', but a.txt has 'tube'"):
        assert marked(read(write("a.txt", TEXT))) == EXPECTED
    with pytest.warns(DoubtfulReading, match="a.ann: has no spans"):
        assert [s.entities for s in read(write("a.ann", ""))] == [(), (), ()]


def test_annotations_with_no_text_are_reported(write):
    write("lab/a.ann", standoff(TEXT))
    write("lab/b.txt", "Boil the water.")
    with pytest.warns(SkippedFile, match="lab/a.ann: its text, a.txt, was not found"):
        assert [type(record) for record in read("lab")] == [Recipe]


CORPUS = {
    "lab/train/test.txt": TEXT,
    "lab/dev_data/b.txt": TEXT,
    "lab/dev_data/b.ann": standoff(TEXT),
    "lab/test/c.ann": standoff(TEXT),
    "lab/train/test.ann": standoff(TEXT),
    "lab/test/c.txt": TEXT,
}


@pytest.mark.parametrize("path", ["lab", "lab.zip", "lab.tar.xz"])
def test_folders_within_a_corpus_name_its_splits(write, path):
    for name, content in CORPUS.items():
        write(name, content)
    with zipfile.ZipFile("lab.zip", "w") as zipped, tarfile.open("lab.tar.xz", "w:xz") as tar:
        for name in CORPUS:
            zipped.write(name)
            tar.add(name)
    sentences = read(path)
    assert marked(sentences) == EXPECTED * 3
    splits = {(s.recipe, s.split) for s in sentences}
    assert splits == {("test", "train"), ("b", "dev"), ("c", "test")}
    assert {s.split for s in read("lab/test")} == {None}


def test_texts_too_large_to_hold_are_still_read_in_order(write, monkeypatch):
    monkeypatch.setattr("pyrecipe.text.corpora._MOST_HELD", 20)
    steps = ["Boil the water.", "Pour it over the tea leaves.", "Wait.", "Stir.", "Serve."]
    with zipfile.ZipFile(content := io.BytesIO(), "w") as zipped:
        for number, step in enumerate(steps):
            zipped.writestr(f"{number}.{'cook' if number == 3 else 'txt'}", step)
    assert [r.steps[0] for r in read(write("tea.zip", content.getvalue()))] == steps


def test_by_line_reads_text_that_is_no_recipe(write):
    lines = ["# Markets", "Shares in **Acme** fell on Monday.", "Note: 2 analysts were wrong."]
    sentences = read(write("news.txt", "\n\n".join(lines)), by_line=True)
    assert [(s.text, s.entities) for s in sentences] == [(line, None) for line in lines]
    assert sentences[2].place == "news.txt:5"
