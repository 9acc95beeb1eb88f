"""Detects a file's format: by its suffix, or failing that by how its text starts."""

import re

from pyrecipe.errors import InputError, NoRecipe
from pyrecipe.text.io.lines import Stream

_HEAD = 16_000  # characters that are looked at

# Suffixes, and the module that reads each. None leaves it to the text.
READERS: dict[str, str | None] = {
    **dict.fromkeys([".jsonl", ".ndjson"], "json.json_lines"),
    **dict.fromkeys([".json", ".jsonld"], "json.document"),
    **dict.fromkeys([".html", ".htm", ".xhtml"], "html.page"),
    **dict.fromkeys([".md", ".markdown"], "markdown"),
    **dict.fromkeys([".csv", ".tsv"], "table.rows"),
    **dict.fromkeys([".paprikarecipe", ".melarecipe"], "json.export"),
    **dict.fromkeys([".yaml", ".yml"], "yaml"),
    **dict.fromkeys([".mmf", ".mm"], "meal_master"),
    ".cook": "cooklang",
    **dict.fromkeys([".conll", ".conll03", ".bio", ".bioes", ".iob", ".iob2"], "conll.rows"),
    **dict.fromkeys([".train", ".testa", ".testb"]),  # CoNLL-2003's
    **dict.fromkeys([".txt", ".text", ""]),
}

# Suffixes of archives and compressed files, which are then told apart by their first bytes.
COMPRESSED = (".gz", ".bz2", ".xz")
ARCHIVES = (".zip", ".tar", ".tgz", ".paprikarecipes", ".melarecipes", *COMPRESSED)
_PACKING = re.compile(
    rb"(?P<zip>PK\x03\x04|PK\x05\x06)|(?P<gzip>\x1f\x8b)|(?P<bzip2>BZh[1-9]1AY&SY)"
    rb"|(?P<xz>\xfd7zXZ\0)|(?P<tar>.{257}ustar(?:\0|  \0))",
    re.DOTALL,
)

# Files that may well hold a recipe, in a form that is not read, and what to do about it.
UNSUPPORTED = {
    **dict.fromkeys([".pdf", ".rtf", ".doc", ".docx", ".odt", ".pages"], "save it as plain text"),
    **dict.fromkeys([".xls", ".xlsx", ".ods", ".numbers"], "save it as CSV"),
    **dict.fromkeys([".mht", ".mhtml", ".webarchive"], "save the page as HTML"),
    **dict.fromkeys([".7z", ".rar", ".zst"], "unpack it"),
    ".xml": "convert it to JSON",
}
_SIGNATURES = {"%PDF-": ".pdf", "{\\rtf": ".rtf"}

_JSON = re.compile(r'\{\s*+(?:["}]|$)|\[\s*+(?:[\[{"]|\]\s*+$|$)')
_HTML = re.compile(r"<(?:[!?]|[a-z][\w:-]*+[\s/>])", re.IGNORECASE)
_COOKLANG = re.compile(
    r"(?<![\w@])(?:[@#][^\s@#~{}][^\n@#~{}]{0,60}+|~[^\s@#~{}]{0,30}+)\{[^\n{}]{0,60}+\}"
    r"|^>> ?\w[\w ]{0,40}+:",
    re.MULTILINE,
)
_BARE_INGREDIENT = re.compile(r"(?<=[a-z,] )@[a-z]+\b(?!\.\w)")
# In these, what follows the @ is a person.
_CREDIT = re.compile(r"\b(?:by|from|via|follow|tag|me|us|at),? @", re.IGNORECASE)
_MEAL_MASTER = re.compile(r"^ *+(?:MMMMM|-----).*meal-?master", re.IGNORECASE | re.MULTILINE)
_YAML_STEPS = re.compile(
    r"^[ -]{0,8}+(?:steps|instructions|directions|method): *+(?:[|>]|\n *+- )", re.MULTILINE
)
# A line that is no key, item or comment; or the body below front matter.
_NOT_YAML = re.compile(r"^(?![ #\n]|- |---|[a-z]\w*+:|\Z)|\n---\s++(?![a-z]\w*+:)\S", re.MULTILINE)
_RECIPE_IN_FRONT = re.compile(
    r"(---|\+\+\+) *+\n(?:(?!\1).*+\n)*?\W{0,8}+(?:\w+\.|recipe_?|cooking_?)?"
    r"(?:ingredient|step|instruction|direction|method|prep|procedure|yield|serv|\w{0,9}time)",
    re.IGNORECASE,
)
_CONLL_TAG = re.compile(r"""(?:^|[\t ,;|])"?(?:O|[BISU][-_].+?)"?(?:$|[\t ,;|])""", re.MULTILINE)
_FIRST_ROWS = 1_000  # characters, in which a CoNLL file has a tag
_MARKDOWN = re.compile(
    r"\A(?:---|\+\+\+)\s*?\n|^#{1,6} +\S|^```"
    r"|\*\*\w[^\n*]{0,200}+\*\*|\]\([^\s()]{1,500}+\)|^\|[ :]*+---",
    re.MULTILINE,
)


def packing(stream: Stream, suffix: str) -> str | None:
    """Returns how a file is packed, if it is: "zip", "tar", "gzip", "bzip2" or "xz"."""
    _refuse_unsupported(stream.source, suffix)  # Some documents are zips.
    found = _PACKING.match(stream.first_bytes())
    # Browsers unpack a .gz as they download it, and keep its name.
    if not found and suffix in ARCHIVES and suffix != ".gz":
        raise InputError(f"{stream.source}: not a {suffix} archive, or one that is damaged")
    return found.lastgroup if found else None


def reader_name(stream: Stream, suffix: str, by_line: bool = False) -> str:
    """Returns the name of the module in this package that reads `stream`.

    With `by_line`, text is not read as a recipe.
    """
    named = READERS.get(suffix)
    if named == "html.page" and stream.first_bytes().lstrip().startswith(b"<"):
        return named  # A page may declare any encoding.
    head = _head(stream)
    if not head:
        raise NoRecipe(stream.source, "it is empty")
    for signature, kind in _SIGNATURES.items():
        if head.startswith(signature):
            _refuse_unsupported(stream.source, kind)
    if named in (None, "table.rows") and _is_conll(head):
        return "conll.rows"
    if named in ("json.json_lines", "json.document") or (not named and _JSON.match(head)):
        return _json_reader(head, named)
    name = named or _by_content(head, is_text=bool(suffix) and suffix in READERS)
    if by_line and (name in ("plain", "markdown") or (name == "cooklang" and not named)):
        return "text_lines"
    return "front_matter" if name == "markdown" and _RECIPE_IN_FRONT.match(head) else name


def _refuse_unsupported(source: str, suffix: str) -> None:
    if advice := UNSUPPORTED.get(suffix):
        raise InputError(f"{source}: cannot read {suffix} files; {advice}")


def _head(stream: Stream) -> str:
    """Returns the start of the text, or as much of it as has arrived."""
    head, was_quiet = "", False
    while len(head) < _HEAD and not (head.startswith('{"') and "\n" in head):
        more = stream.peek()
        # Text follows a pause, so two empty answers in a row are the end.
        if not more and (was_quiet or "\n" in head or head.startswith("[{")):
            break
        head, was_quiet = (head + more).lstrip(), not more
    return head[:_HEAD]


def _is_conll(head: str) -> bool:
    if head.startswith('{"') or not _CONLL_TAG.search(head, 0, _FIRST_ROWS):
        return False
    from pyrecipe.text.formats.conll.columns import DOCUMENT_START, find_columns

    lines = head.split("\n")[: -1 if len(head) == _HEAD else None]
    return find_columns(lines, is_certain=bool(DOCUMENT_START.match(head))) is not None


def _json_reader(head: str, named: str | None) -> str:
    """Returns the reader for JSON or for JSON Lines. People give either suffix to either layout."""
    first, _, rest = head.partition("\n")
    first = first.rstrip()
    if first.startswith("[") or first == "{":
        return "json.document"
    has_more_lines = first.endswith("}") and rest.lstrip().startswith("{")
    return "json.json_lines" if has_more_lines or named == "json.json_lines" else "json.document"


def _by_content(head: str, is_text: bool) -> str:
    from pyrecipe.text.formats.table.header import has_header

    if _HTML.match(head):
        return "html.page"
    if _MEAL_MASTER.search(head):
        return "meal_master"
    # A recipe that was typed as plain text can look like YAML, and is often not valid YAML.
    lines = head if len(head) < _HEAD else head.rpartition("\n")[0]
    if not is_text and _YAML_STEPS.search(lines) and not _NOT_YAML.search(lines):
        return "yaml"
    if has_header(head):
        return "table.rows"
    if _COOKLANG.search(head) or (_BARE_INGREDIENT.search(head) and not _CREDIT.search(head)):
        return "cooklang"
    return "markdown" if _MARKDOWN.search(head) else "plain"
