"""The headings that divide a recipe, in English and in other common languages."""

import re
from enum import Enum


class Section(Enum):
    INGREDIENTS = (
        "ingredients?|ingredients? list|you(?: will|'ll)? need|what you(?: will|'ll)? need"
        "|things you(?: will|'ll)? need|shopping list|ingr[eé]dients|zutaten|ingredientes"
        "|ingredienti|ingredi[eë]nten|benodigdheden|składniki|ingredienser|malzemeler|suroviny"
        "|ainekset|hozzávalók|ингредиенты|продукты|состав|інгредієнти|υλικά|材料|食材|用料|原料|配料"
        "|재료|المكونات|المقادير|מצרכים|सामग्री"
    )
    STEPS = (
        "(?:(?:cooking|baking|recipe|step[ -]by[ -]step) )?"
        "(?:directions?|instructions?|method|steps|procedure)|preparation(?: steps| method)?"
        "|step[ -]by[ -]step|how to (?:make|cook|prepare)(?: it| them| this)?|what to do"
        "|préparation|étapes|réalisation|zubereitung|anleitung|preparaci[oó]n|elaboraci[oó]n"
        "|instrucciones|pasos|preparazione|procedimento|istruzioni|modo de (?:preparo|fazer)"
        "|preparação|preparo|bereiding(?:swijze)?|werkwijze|przygotowanie|sposób przygotowania"
        "|wykonanie|gör så här|instruktioner|tillagning|fr[ae]mgangsmå[dt]e"
        "|yap[\u0131i]l[\u0131i]ş."
        "|haz[\u0131i]rlan[\u0131i]ş.|postup|valmistus|elkészítés|(?:способ )?приготовлени[ея]"
        "|приготування|εκτέλεση|做法|步骤|步驟|作り方|手順|만드는 법|조리법|طريقة التحضير"
        "|طريقة العمل|אופן ההכנה|विधि"
    )
    EQUIPMENT = "(?:special |kitchen )?(?:equipment|tools|utensils|materials|supplies)(?: needed)?"
    ASIDE = (
        "(?:(?:recipe|cook's|chef's|editor's|author's|additional|helpful|pro|top) )?"
        "(?:notes?|tips?|hints?)(?:(?:,| and| &) \\w+){0,3}|variations?|substitutions?|storage"
        "|nutrition(?:al)?(?: facts| info| information)?|serving suggestions?|comments?|reviews?"
        "|\\d+ (?:comments|reviews)|contribut(?:ion|or)s?|credits?|sources?|references?|see also"
        "|tags|author|about the author|licen[cs]e|warnings?|faqs?|frequently asked questions"
        "|(?:related|more|similar)(?: recipes| posts)?|you (?:may|might) also like"
        "|remarques?|astuces?|conseils?|tipps?|hinweise?|notas?|consejos?|consigli|dicas?"
    )


_HEADING = re.compile(
    r"\W{0,8}+(?:the )?(?:"
    + "|".join(f"(?P<{section.name}>{section.value})" for section in Section)
    + r")(?: (?:for|pour|für|para|per) [^:.]{1,40}+| ?[(\uff08][^()]{0,40}[)\uff09])?"
    r"(?:\W{0,8}$|\s?[:\uff1a]\s*+(?P<rest>.+))",
    re.IGNORECASE,
)


def section_of(line: str) -> tuple[Section, str] | None:
    """The section that `line` opens, and any text after its colon: "Method: Boil it."."""
    heading = _HEADING.match(line.replace("\u2019", "'"))
    if heading is None:
        return None
    section = next(section for section in Section if heading[section.name])
    return section, line[heading.start("rest") :] if heading["rest"] else ""
