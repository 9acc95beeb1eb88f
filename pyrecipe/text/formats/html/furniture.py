"""Recognises the elements of a page that are no part of its content."""

import re

from turbohtml import Element

from pyrecipe.text.english.word_lists import word_set
from pyrecipe.text.layout.html_text import HIDDEN, why_unseen

_TAGS = word_set("nav footer aside dialog menu")
_ROLES = word_set("navigation contentinfo complementary dialog search")
_NAME = re.compile(
    r"(?:^|\s)(?:(?:site|page|post|entry|recipe)[-_])?"
    r"(?:ads?|advert\w*|breadcrumbs?|comments?|cookies?[-_](?:banner|consent|notice)|footer|menu|nav"
    r"|navbar|newsletter|promo|related|reviews?|share|sharing|sidebar|social|subscribe"
    r"|step[-_]?num\w*)"
    r"(?:[-_](?:area|bar|box|buttons|container|links|list|posts|recipes|section|slot))?(?:\s|$)",
    re.IGNORECASE,
)
_CSS_NAME = re.compile(r"[.#][\w-]++")


class Furniture:
    """Says of each element of one page why a reader passes over it, or "" if none does."""

    def __init__(self, root: Element) -> None:
        self._hidden = _hidden_names(root)
        self._by_names: dict[tuple[str, str], str] = {}

    def __call__(self, element: Element) -> str:
        if element.tag in ("html", "body", "main"):  # their classes describe the layout
            return ""
        if element.tag in _TAGS or element.attr("role") in _ROLES:
            return "it is navigation or the like"
        names = (element.attr("class") or "", element.attr("id") or "")
        if (reason := self._by_names.get(names)) is None:
            reason = self._by_names[names] = self._judge(*names)
        return why_unseen(element) or (reason if element.tag != "article" else "")

    def _judge(self, classes: str, name: str) -> str:
        if f"#{name}" in self._hidden or any(f".{c}" in self._hidden for c in classes.split()):
            return HIDDEN
        return "it is named as an advert or the like" if _NAME.search(f"{classes} {name}") else ""


def _hidden_names(root: Element) -> set[str]:
    """Returns the classes and ids that the page's style sheets hide, and nowhere show again."""
    sheets = [text for style in root.iter_elements("style") if "none" in (text := style.text)]
    if not sheets:
        return set()
    from turbohtml.cssom import StyleSheet

    hidden: set[str] = set()
    shown: set[str] = set()
    for rule in StyleSheet("\n".join(sheets)).rules:
        if (display := rule.style.get("display")) == "none":
            hidden.update(map(str.strip, rule.selector_text.split(",")))
        elif display:
            shown.update(_CSS_NAME.findall(rule.selector_text))
    return hidden - shown
