# ruff: noqa: RUF001  (other alphabets are the point)
import pytest

from pyrecipe.text import Recipe, records, split_sentences
from pyrecipe.text.language import foreign_language

# "|" divides sentences, each of which must be enough.
FOREIGN = {
    "fr": "Faites fondre le beurre dans une poêle.|Servir chaud.|Épluchez les pommes de terre."
    "|Disposer les tranches sur le plat de service.|Enfourner 20 minutes à 180°C.",
    "de": "Die Butter in einer Pfanne schmelzen.|Mit Salz und Pfeffer würzen.|Sofort servieren."
    "|Den Teig auf dem Blech ausrollen.",
    "es": "Derrite la mantequilla en una sartén.|Hornear durante 30 minutos.|Pica la cebolla."
    "|Tritura los tomates con el ajo y el pan.",
    "it": "Sciogliete il burro in una padella.|Aggiungere la farina e mescolare.|Servite subito."
    "|Stendete l'impasto con il mattarello.",
    "pt": "Derreta a manteiga numa frigideira.|Leve ao forno por 30 minutos.|Misture bem.",
    "nl": "Smelt de boter in een pan.|Voeg de bloem toe.|Breng het water aan de kook.",
    "pl": "Rozpuść masło na patelni.|Dodaj mąkę i wymieszaj.|Cebulę pokroić w kostkę.",
    "sv": "Smält smöret i en kastrull.|Grädda i ugnen i 20 minuter.",
    "tr": "Tereyağını tavada eritin.|Soğanları ince ince doğrayın.|Unu ekleyip karıştırın.",
    "fi": "Sulata voi kattilassa.",
    "cs": "Cibuli nakrájíme nadrobno.",
    "id": "Tumis bawang hingga harum.",
    "vi": "Cho thịt vào nồi và nấu 10 phút.",
    "ru": "Растопите масло на сковороде.|Посолить.",
    "uk": "Наріжте цибулю кубиками.",
    "el": "Λιώνουμε το βούτυρο.",
    "zh": "把黄油放入锅中融化。|加入200g面粉。",
    "ja": "鍋にバターを溶かす。",
    "ko": "버터를 팬에 녹인다.",
    "ar": "ذوبي الزبدة في المقلاة.",
    "he": "ממיסים את החמאה במחבת.",
    "hi": "कड़ाही में तेल गरम करें।",
    "th": "ละลายเนยในกระทะ",
    "und": "Bræðið smjörið við vægan hita.",
}

ENGLISH = [
    "",
    "350°F",
    "Serve.",
    "Sauté.",
    "Season to taste.",
    "Serve pico de gallo alongside.",
    "Prepare pasta e fagioli al dente.",
    "Top coq au vin, crème fraîche, herbes de Provence.",
    "Garnish: crème de cassis, fleur de sel.",
    "Spaghetti aglio e olio",
    "Chili con carne",
    "Bisque à la Reine (Bisque de Volaille à la Reine).",
    "Sprinkle on 花椒 or 五香粉.",
    "Soak in water in a pan.",
    "Too much water is used in stews.",
    "Tighten both bolts.",
    "Pipette 5 µl into tube A.",
    "¼-½ tsp cayenne pepper",
]


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
@pytest.mark.parametrize(("code", "text"), FOREIGN.items(), ids=FOREIGN)
def test_one_sentence_tells_the_language(code, text, case):
    found = {sentence: foreign_language(case(sentence)) for sentence in text.split("|")}
    assert found == dict.fromkeys(found, code)
    assert foreign_language(case(text.replace("|", " ") + " ") * 20) == code


def test_a_foreign_recipe_may_quote_english():
    text = FOREIGN["fr"].replace("|", " ")
    assert foreign_language(f"{text} Servir avec du fish and chips. {text}") == "fr"


@pytest.mark.parametrize("case", [str, str.lower, str.upper])
def test_english_is_never_flagged(case):
    assert [text for text in ENGLISH if foreign_language(case(text))] == []


@pytest.mark.parametrize(
    "name", ["recipes/wikibooks", "actions/risec-train", "actions/ricoreca", "states/openpi-food"]
)
def test_no_sentence_of_the_english_corpora_is_flagged(shared, name):
    texts = []
    for record in records(shared / f"{name}.jsonl"):
        whole = " ".join(record.steps) if isinstance(record, Recipe) else record.text
        texts += [whole, *split_sentences(whole)]
    assert len(texts) > 400
    assert [text for text in texts if foreign_language(text)] == []
