import pytest

from pyrecipe.errors import DoubtfulReading, InputError
from pyrecipe.text import Recipe, read, records
from tests.text.formats.test_brat import marked

WORDS = ['Ann Lee met " Bo " , in Rome .', "# 1 is New York City Acme"]
BIO = ["B-PER I-PER O O B-PER O O O B-LOC O", "O O O B-LOC I-LOC I-LOC B-ORG"]
EXPECTED = [
    (WORDS[0], [("PER", "Ann Lee"), ("PER", "Bo"), ("LOC", "Rome")]),
    (WORDS[1], [("LOC", "New York City"), ("ORG", "Acme")]),
]


def rows(layout="{word} {tag}", tags=BIO, between="\n", quote=lambda word: word):
    return between.join(
        "".join(
            layout.format(word=quote(word), tag=tag, n=n, s=s, first="" if n > 1 else f"S {s}")
            + "\n"
            for n, (word, tag) in enumerate(zip(words.split(), own.split(), strict=True), 1)
        )
        for s, (words, own) in enumerate(zip(WORDS, tags, strict=True), 1)
    )


def quoted(word):
    return '"' + word.replace('"', '""') + '"' if word in '",' else word


FILES = {
    "bio": rows(),
    "iob1": rows().replace("B-", "I-"),
    "io": rows().replace("B-", "").replace("I-", ""),
    "bioes": rows(tags=["B-PER E-PER O O S-PER O O O S-LOC O", "O O O B-LOC I-LOC E-LOC S-ORG"]),
    "bilou": rows(tags=["B-PER L-PER O O U-PER O O O U-LOC O", "O O O B-LOC I-LOC L-LOC U-ORG"]),
    "underscores": rows().replace("-", "_"),
    "2003": "-DOCSTART- -X- -X- O\n\n" + rows("{word} NN B-NP {tag}"),
    "tag first": rows("{tag}\t{word}"),
    "numbered": "# text = Ann\n" + rows("{n}\t{word}\t{tag}\t-\t-", between="\n# sent_id = 2\n"),
    "offsets": rows("{word}\t{n}\t{n}\t{tag}"),
    "aligned": rows("{word:12} \t{tag}  ", between=" \n\n"),
    "windows": "\ufeff" + rows("{word}\t{tag}").replace("\n", "\r\n").rstrip(),
    "excel": "Token\tLabel\t\n" + rows("{word}\t{tag}\t", between="\t\t\n", quote=quoted),
    "commas": "word,tag\n" + rows("{word},{tag}", between=",\n", quote=quoted),
    "unquoted commas": rows("{word},{tag}"),
    "semicolons": rows("{word};{tag}", quote=quoted),
    "bars": rows("{word}|{tag}"),
    "ids last": "word,tag,sentence_id\n" + rows("{word},{tag},{s}", between="", quote=quoted),
    "sentence ids": "id,word,tag\n" + rows("{s},{word},{tag}", between="", quote=quoted),
    "kaggle": "Sentence #,Word,POS,Tag\n" + rows("{first},{word},NN,{tag}", BIO, "", quoted),
}


@pytest.mark.parametrize("name", ["a.conll", "a.txt", "a.csv"])
@pytest.mark.parametrize("layout", FILES)
def test_every_layout_gives_the_same_sentences(write, layout, name):
    assert marked(read(write(name, FILES[layout]))) == EXPECTED


def test_a_label_studio_export_is_not_one_document(write):
    export = write("a.conll", "-DOCSTART- -X- O\n" + rows("{word} -X- _ {tag}"))
    assert [sentence.recipe for sentence in read(export)] == [None, None]


def test_a_readme_beside_a_corpus_is_no_fault(write):
    write("corpus/README.md", "# Corpus\n\nPlease cite us.\n")
    write("corpus/a.conll", rows())
    errors = []
    assert marked(list(records(["corpus"], errors.append))) == EXPECTED
    assert errors == []


def test_standard_input(piped):
    assert marked(piped(rows())) == EXPECTED


def test_neighbours_of_one_type_stay_apart(write):
    (sentence,) = read(write("a.conll", "Ann I-PER\nBo B-PER\nCy E-PER\nDi I-PER\nNew York I-LOC"))
    assert [words for _, words in marked([sentence])[0][1]] == ["Ann", "Bo Cy", "Di", "New York"]


@pytest.mark.parametrize("tag", ["B-PER", "PER", "B"])
def test_a_file_whose_only_entity_comes_first(write, tag):
    (sentence,) = read(write("a.conll", f"Ann {tag}\nran O\noff O\n"))
    assert [entity[:2] for entity in sentence.entities] == [(0, 3)]


def test_documents_and_places(write):
    sentences = read(write("a.conll", f"-DOCSTART- O\n{rows()}" * 2))
    assert [s.recipe for s in sentences] == ["a.conll 1"] * 2 + ["a.conll 2"] * 2
    assert [s.place for s in sentences[:2]] == ["a.conll:2", "a.conll:13"]


def test_file_names_within_a_folder_are_splits(write):
    for name in "eng.testa", "eng.train", "other.txt", "test.txt":
        write(f"corpus/{name}", rows())
    assert [s.split for s in read("corpus")[::2]] == ["dev", "train", None, "test"]
    assert read("corpus/test.txt")[0].split is None


def test_a_file_with_no_blank_lines_is_cut_at_full_stops(write):
    sentences = read(write("a.conll", "Ann B-PER\nran O\n. O\n" * 250))
    assert [len(s.entities) for s in sentences] == [100, 100, 50]


@pytest.mark.parametrize("row", ["Rome LOC", "Rome", "Rome B-"])
@pytest.mark.parametrize("name", ["a.conll", "a.txt"])
def test_a_faulty_row_is_refused(write, name, row):
    with pytest.raises(InputError, match=f"{name}:9: expected a token, and in column 2 a tag"):
        read(write(name, rows().replace("Rome B-LOC", row)))


def test_a_file_with_no_tags_is_refused(write):
    with pytest.raises(InputError, match=r"a\.conll:2: expected a token and its tag"):
        read(write("a.conll", "\nAnn NNP\nran VBD\n"))


def test_a_title_and_a_second_column_of_tags_are_doubts(write):
    with pytest.warns(DoubtfulReading, match="a.tsv:1: 'My labels' has no tag"):
        assert marked(read(write("a.tsv", "My labels\n" + rows("{word}\t{tag}")))) == EXPECTED
    with pytest.warns(DoubtfulReading, match="columns 2 and 3 both hold tags"):
        assert marked(read(write("a.conll", rows("{word} {tag} B-X")))) == EXPECTED


@pytest.mark.parametrize(
    "text",
    ["Jell O\nStir it.\nChill it.", "Add B-12\nStir well", "Make an O\nCut a U-shape\nBake it"],
)
def test_a_recipe_is_not_taken_for_conll(write, text):
    assert [type(record) for record in read(write("a.txt", text))] == [Recipe]
