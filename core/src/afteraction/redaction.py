"""Remove secrets and personal data from text.

Every pattern takes time in proportion to its input, and none but the private key's spans lines.
"""

import functools
import re
import string

SECRET = "[secret]"

_KEY_MARK = r"[A-Z0-9 ]{0,30}PRIVATE KEY(?: BLOCK)?-----"
_PRIVATE_KEY = re.compile(rf"-----BEGIN {_KEY_MARK}.*?(?:-----END {_KEY_MARK}|\Z)", re.DOTALL)

_TOKEN_PREFIXES = (
    *("sk-", "sk_live_", "sk_test_", "rk_live_", "whsec_", "gsk_", "xai-", "hf_", "npm_", "pypi-", "dop_v1_"),
    *("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "github_pat_", "glpat-", "xoxb-", "xoxp-", "xoxa-", "xoxs-", "xapp-"),
    *("AKIA", "ASIA", "AIza", "ya29.", "GOCSPX-", "SG.", "shpat_", "sbp_", "lin_api_", "eyJ"),
)
# Looking behind after each prefix, rather than for a word boundary first, lets the engine skip to likely places.
_PREFIXED_TOKEN = "|".join(rf"{prefix}(?<!\w{prefix})" for prefix in map(re.escape, _TOKEN_PREFIXES))
_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<![a-z])(?:pass(?!: )|pwd)|secret|token|credentials?"
    r"|(?-i:(?<=[A-Z0-9]_)(?:KEY|PAT|AUTH))"
    r"|(?:api|access|account|auth|encryption|license|master|private|secret|signing)[ _-]?key)"
    r"(?:[_-](?:key|base|value|prod|dev|\d+)){0,3}"
)
_VALUE = r"""(?:\\?"[^"\n]*+"?|'[^'\n]*+'?|`[^`\n]*+`?|\S++)"""
_NAME_HINTS = ("pass", "pwd", "secret", "token", "credential", "key", "_pat=", "_auth")
_BASE64_RUN = re.compile(r"(?<![A-Za-z0-9+/])[A-Za-z0-9+/]{32,}+={0,2}")
_BASE64_AS_ZEROS = bytes.maketrans((string.ascii_letters + string.digits + "+/").encode(), b"0" * 64)


def _if_random(match: re.Match[str]) -> str:
    """Keys mix cases and digits evenly; paths, identifiers and commit hashes do not."""
    run = match[0]
    upper, lower = sum(map(str.isupper, run)), sum(map(str.islower, run))
    return SECRET if min(upper, lower) > len(run) / 4 and any(map(str.isdigit, run)) else run


# Lower-case hints of which one must be present, the pattern, and its replacement. Hints spare most texts the scan.
_RULES: list[tuple[tuple[str, ...], str, str]] = [
    (("://",), r"(://[^\s/:@]{0,200}+:)(?!\d{1,5}[/?])[^\s]{1,300}@", rf"\1{SECRET}@"),
    (("://",), r"(://)[\w.~%-]{16,}+@", rf"\1{SECRET}@"),
    (("hooks.slack", "/webhooks/"), r"(hooks\.slack\.com/services/|/api/webhooks/)[\w/-]{16,}+", rf"\1{SECRET}"),
    (("sig",), r"(?i)([?&](?:sig|[\w-]{0,8}signature)=)[^&\s]++", rf"\1{SECRET}"),
    (("bearer",), r"(?i)(bearer[ \t]{1,8})(?![a-z]++(?:[\s.,]|$))[\w.~+/=-]{8,}+", rf"\1{SECRET}"),
    (("authorization",), r"(?i)(authorization[\"': =\\]{1,8}(?:basic|token|bearer) )[^\s\"']++", rf"\1{SECRET}"),
    (("cookie:",), r"(?i)(cookie: ?)[\w.-]{1,80}+=[^\n\"']++", rf"\1{SECRET}"),
    (("curl",), r"((?: -u| --user)[ =][\"']?[^\s:]{1,100}+:)[^\s\"']++", rf"\1{SECRET}"),
    (("mysql", "sshpass"), rf"((?:mysql\w{{0,8}} [^\n]{{0,120}}?(?<= )-p|sshpass -p ?)){_VALUE}", rf"\1{SECRET}"),
    (
        _NAME_HINTS,
        rf"(?i)((?=[aceklmpst]){_SECRET_NAME}\\?[\"']?\]?[ \t]{{0,40}}(?::=|=>|=(?!=)|:(?!:)|：)[ \t]{{0,40}})"
        rf"(?:str(?:ing)? = )?{_VALUE}",
        rf"\1{SECRET}",
    ),
    (_NAME_HINTS, rf"(?i)(--(?:[a-z]{{1,20}}+-){{0,3}}{_SECRET_NAME} )(?!-){_VALUE}", rf"\1{SECRET}"),
    # In prose, only a value that is no plain word: "the password is wrong" holds no secret.
    (
        ("password is ", "secret is ", "token is ", "key is "),
        rf"(?i)((?:password|secret|token|api key) is )(?=[\"'`]|\S{{0,40}}[\d@#$_]){_VALUE}",
        rf"\1{SECRET}",
    ),
    (("",), rf"(?:{_PREFIXED_TOKEN})[\w-]{{12,}}+(?:\.[\w-]{{8,}}+)*+", SECRET),
    (("@",), r"(?<![\w.%+-])(?<!secret\])[\w.%+-]++@(?:[A-Za-z0-9-]{1,63}+\.){1,8}[A-Za-z]{2,24}\b", "[email]"),
    (
        ("users",),
        r"(?i)([a-z]:[\\/]{1,4}users[\\/]{1,4})(?:[^\\/\s\"':]{1,40}+(?: [^\\/\s\"':]{1,40}+){1,2}(?=[\\/])"
        r"|[^\\/\s\"'`:,;)]++)",
        r"\1[user]",
    ),
    (
        ("/home/", "/users/"),
        r"((?:(?<![\w.\]-])|(?<=/mnt/[a-z])|(?<=/[a-z])|(?<=/var)|(?<= -[A-Za-z])|(?<=\\n))"
        r"/(?:home|Users)/)[^/\s\"'`:,;)]++",
        r"\1[user]",
    ),
    # Claude Code names a project's folder after its path.
    (("-home-", "-users-"), r"([/\\](?:[A-Z]-)?-(?:home|Users)-)\w++", r"\1[user]"),
]


def redact_private_keys(text: str) -> str:
    return _PRIVATE_KEY.sub(SECRET, text) if "PRIVATE KEY" in text else text


@functools.cache
def _compiled(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.ASCII)


def redact(text: str) -> str:
    text = redact_private_keys(text)
    lowered = text.lower()
    for hints, pattern, replacement in _RULES:
        for hint in hints:
            if hint in lowered:
                text = _compiled(pattern).sub(replacement, text)
                break
    if b"0" * 32 in text.encode("ascii", "replace").translate(_BASE64_AS_ZEROS):  # ten times quicker than the pattern
        text = _BASE64_RUN.sub(_if_random, text)
    return text
