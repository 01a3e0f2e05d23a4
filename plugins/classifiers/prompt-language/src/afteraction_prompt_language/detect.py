"""Choosing one language for a prompt that may mix several."""

from collections import Counter
from typing import NamedTuple

from afteraction import Answer, Decline
from afteraction.text import Clipped

from afteraction_prompt_language.model import guess
from afteraction_prompt_language.prose import passages
from afteraction_prompt_language.scripts import amounts, has_japanese_forms, script_of

_LEAST_CONFIDENCE = 0.5
_RELIABLE = 0.8
_CLEAR = 0.9  # for one sentence to overrule the rest
_OTHER_SCRIPT_SHARE = 0.15  # of the words: the rest may be English terms, whereas English borrows no other script
_PASSAGE_WORDS = 3


class Finding(NamedTuple):
    language: str
    script: str
    confidence: float
    words: float


def detect(text: str) -> Answer | Decline:
    sentences = passages(text)
    if not sentences:
        return Decline()
    found = _identify([word for sentence in sentences for word in sentence])
    # What people paste is mostly English, and they put their own words before or after it.
    if len(sentences) > 1 and (found.language == "eng" or found.confidence < _RELIABLE):
        opening = sentences[0] if len(sentences[0]) >= _PASSAGE_WORDS else sentences[0] + sentences[1]
        ends = map(_identify, (sentences[0], opening, sentences[-1]))
        found = next(filter(_is_clearly_not_english, ends), found)
    if found.words < 1.5 and not _one_word_tells(found, sentences[0][0]):
        return Decline()
    if found.confidence < _LEAST_CONFIDENCE:
        return Decline("low_confidence")
    return Answer(
        {"language": found.language, "script": found.script},
        {"confidence": round(found.confidence, 4), "reliable": int(found.confidence >= _RELIABLE and found.words >= 3)},
        text_truncated=isinstance(text, Clipped),
    )


def _is_clearly_not_english(found: Finding) -> bool:
    enough = found.words >= (_PASSAGE_WORDS if found.script == "Latin" else 1.5)
    return found.language != "eng" and enough and found.confidence >= _CLEAR


def _one_word_tells(found: Finding, word: str) -> bool:
    """`ok`, `yes` and `continue` are typed in every language; `gracias` and `继续` are not."""
    return found.language != "eng" and found.confidence >= _RELIABLE and (len(word) > 3 or found.script != "Latin")


def _identify(words: list[str]) -> Finding:
    by_script = Counter(amounts(words))
    script, amount = next(((name, each) for name, each in by_script.most_common() if name != "Latin"), ("Latin", 0))
    if amount < _OTHER_SCRIPT_SHARE * by_script.total() or (amount <= 1 and by_script["Latin"] > 3):
        script, amount = "Latin", by_script["Latin"]
    own = [word for word in words if script_of(word) == script] or words
    # The script settles these better than the model does.
    if script == "Japanese" or (script == "Han" and amount < 10 and has_japanese_forms("".join(own))):
        return Finding("jpn", "Japanese", 0.99, amount)
    if script == "Hangul":
        return Finding("kor", script, 0.99, amount)
    if script == "Han":
        return Finding("yue" if _is_cantonese("".join(own)) else "cmn", script, 0.99 if amount > 3 else 0.9, amount)
    language, confidence = guess(own)
    return Finding(language, script, confidence, amount)


def _is_cantonese(text: str) -> bool:
    return 20 * sum(map(text.count, "嘅咗喺唔冇啲嘢佢哋嚟")) > len(text)
