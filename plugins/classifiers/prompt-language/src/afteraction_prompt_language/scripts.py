"""Writing systems, by the English names that ISO 15924 gives them."""

import functools
import unicodedata
from collections import Counter
from collections.abc import Iterable

_NAMES = {
    **dict.fromkeys(("CJK", "IDEOGRAPHIC"), "Han"),
    **dict.fromkeys(("HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA"), "Japanese"),
    **dict.fromkeys(("MODIFIER", "FEMININE", "MASCULINE"), "Latin"),
}
# These put no spaces between words, or pack a word into few letters.
_WORDS_PER_LETTER = {
    "Han": 0.75,
    "Japanese": 0.5,
    "Hangul": 0.75,
    "Thai": 0.4,
    "Lao": 0.4,
    "Khmer": 0.4,
    "Myanmar": 0.4,
}


@functools.cache
def _script_of_letter(letter: str) -> str:
    first = unicodedata.name(letter, "LATIN").split()[0]
    return _NAMES.get(first, first.title())


def script_of(word: str) -> str:
    if word.isascii():
        return "Latin"
    scripts = Counter(_script_of_letter(letter) for letter in word if letter.isalpha())
    return "Japanese" if "Japanese" in scripts else max(scripts, key=scripts.__getitem__)


def amounts(words: Iterable[str]) -> dict[str, float]:
    """Roughly how many words are in each script."""
    found: dict[str, float] = {}
    for word in words:
        script = script_of(word)
        per_letter = _WORDS_PER_LETTER.get(script)
        found[script] = found.get(script, 0) + (per_letter * sum(map(str.isalpha, word)) if per_letter else 1)
    if "Japanese" in found and 10 * found["Japanese"] >= found.get("Han", 0):  # Japanese is written in both
        found["Japanese"] += found.pop("Han", 0)
    return found


def has_japanese_forms(text: str) -> bool:
    """Whether it holds a character that is in Japan's national set and in neither Chinese one."""
    return any(
        letter.encode("shift_jis", "ignore") and not letter.encode("gb2312", "ignore") + letter.encode("big5", "ignore")
        for letter in set(text)
    )
