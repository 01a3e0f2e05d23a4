"""Telling what a person wrote from what they pasted. Every pattern here runs in linear time."""

import re
import unicodedata

from afteraction.text import GAP

_FENCED = re.compile(r"(```|~~~).*?(?:\1|\Z)", re.DOTALL)
_ASIDE = re.compile(
    r"`[^`\n]{0,300}`|<[/a-zA-Z!][^<>\n]{0,200}>|\[(?:Image|Pasted|secret)[^\]\n]{0,200}\]"
    r"|https?://[!-~]*|(?<!\w)[@#][!-~]+"
)
_QUOTED = re.compile(r"\"[^\"\n]{1,300}\"|(?<!\w)'[^'\n]{1,300}'(?!\w)|[“«„「『][^“”«»「」『』\n]{1,300}[”“»」』]")
# Splits where Latin text meets a script that puts no spaces between words.
_TOKEN = re.compile(r"[^\s\u0e00-\u109f\u1780-\u17ff\u3000-\ud7ff\uff00-\uffef]+|[^\s!-~]+")
_SENTENCE_END = re.compile(r"[.:?!] ")
_EDGES = "".join(map(chr, range(0x2010, 0x2028))) + "\"'()*,.:;!?¿¡«»-،؟।"
_CODE_LIKE = re.compile(r"[!-&(-,./0-9:-@\[-`{-~]|[a-z][A-Z]")

# Where a tool's message begins. It runs to the end of its line.
_MESSAGE = re.compile(
    r"\b(?:[\w.]{1,60}(?:Error|Exception|Warning)|[Ee]rror(?: ?\[?[A-Z]{1,6}\d{2,5}\]?)?|fatal|panic|[Ww]arning): "
    r"|\b(?:ERROR|WARN|WARNING|FATAL|FAILED|FAIL|INFO|DEBUG|Uncaught)\b|npm (?:ERR!|error)|Traceback \(most",
    re.ASCII,
)
_PASTED_LINE = re.compile(
    r"\s*(?:[$>❯➜✖✗✓✔×⨯│├└|]|\+ |//|/\*|---|===|@@|at \S+ ?\(|at \S+[.:/]\S|File \"|Caused by|PS [A-Z]:"
    r"|\[?(?:\d{4}[-/]\d\d[-/]\d\d[ T])?\d\d:\d\d:\d\d|\[[\w:.-]{2,30}\]\s|[\w./\\@~-]{1,200}\.\w{1,5}[:(]\d"
    r"|\"[\w .$@-]{1,60}\": ?|[\w.-]{1,40}@[\w.-]{1,60}[: ]\S{0,100} ?[$%#] "
    r"|(?:import|from) [\w.]+(?:$| import| as )|(?:def|class|func|fn|function) \w+[(:<]|(?:const|let|var) \w+ ?[=:])",
    re.ASCII,
)
_COMMAND = re.compile(
    r"(?:git|npm|npx|pnpm|yarn|pip3?|uv|docker|kubectl|cargo|sudo|cd|ls|curl|python3?|pytest|mvn|dotnet|brew|gh) "
)


def passages(text: str) -> list[list[str]]:
    """The words of each sentence of prose, in order. Quotations count only where there is nothing else."""
    text = _FENCED.sub("\n", unicodedata.normalize("NFKC", text.replace(GAP, "\n")))
    lines = [line for line in map(_own_part, _ASIDE.sub(" ", text).splitlines()) if line.strip()]
    unquoted = _prose([_QUOTED.sub(" ", line) for line in lines])
    return unquoted if sum(len(word) for words in unquoted for word in words) > 3 else _prose(lines)


def _own_part(line: str) -> str:
    """Tools write ASCII, so of a pasted line only a remark in another script, after it, is kept."""
    if _PASTED_LINE.match(line) or line.rstrip().endswith(("{", "}", ");", "},", "],")):
        return _remark(line)
    if _COMMAND.match(line) and line.isascii() and (len(line.split()) < 4 or " -" in line):
        return ""
    if message := _MESSAGE.search(line):
        before, after = line[: message.start()], line[message.end() :]
        return f"{before} {_remark(after) or _after_message(after)}"
    return line


def _remark(line: str) -> str:
    tokens = _TOKEN.findall(line)
    ends_in_words = tokens and not tokens[-1].isascii() and any(map(str.isalpha, tokens[-1]))
    return " ".join(token for token in tokens if not token.isascii()) if ends_in_words else ""


def _after_message(rest: str) -> str:
    """People go on in the same line: `TypeError: x is undefined. Why is that?`"""
    return rest.rpartition(". ")[2] if ". " in rest and rest.rstrip().endswith("?") else ""


def _prose(lines: list[str]) -> list[list[str]]:
    found: list[list[str]] = []
    for line in lines:
        sentences = [_tokens(sentence) for sentence in _SENTENCE_END.split(line)]
        kept = [[token for token in tokens if _is_word(token)] for tokens in sentences]
        words = sum(map(len, kept))
        # Code and tables have words too, but fewer than they have of everything else.
        if 2 * words >= sum(map(len, sentences)) or words >= 5 or not line.isascii():
            found += filter(None, kept)
    return found


def _tokens(text: str) -> list[str]:
    stripped = (token.strip(_EDGES) for token in _TOKEN.findall(text))
    return [token for token in stripped if any(map(str.isalpha, token))]


def _is_word(token: str) -> bool:
    return not (_CODE_LIKE.search(token) or (token.isascii() and (len(token) > 30 or token.count("-") > 1)))
