import pytest
from afteraction.redaction import redact
from afteraction.text import Clipped, retain
from hypothesis import given
from hypothesis import strategies as st

# Built from parts, so that secret scanners do not take this file for a leak.
HIDDEN = "hunter2hunter2hunter2"
KEY_MARK = "RSA PRIVATE" + " KEY-----"
SECRETS = [
    *(f"use {prefix}{HIDDEN} here" for prefix in ("ghp_", "github_pat_", "sk-ant-api03-", "xoxb-", "AIza", "hf_")),
    f"密钥是sk-{HIDDEN}谢谢",
    f"eyJhbGciOiJIUzI1NiJ9.{HIDDEN}.{HIDDEN}",
    f"-----BEGIN {KEY_MARK}\nabc\n{HIDDEN}\n-----END {KEY_MARK}",
    f"-----BEGIN {KEY_MARK}\n{HIDDEN}",
    f"postgres://admin:{HIDDEN}@db.internal:5432/app",
    f"redis://:p@ss/{HIDDEN}@localhost",
    f"https://{HIDDEN}@localhost/repo.git",
    f"export DB_PASSWORD={HIDDEN}",
    f"AWS_SECRET_ACCESS_KEY = {HIDDEN}",
    f'{{"apiKey": "two words {HIDDEN}"}}',
    f'{{\\"client_secret\\":\\"{HIDDEN}\\"}}',
    f"password: str = '{HIDDEN}'",
    f"STRIPE_KEY={HIDDEN}",
    f"Server=db;Pwd={HIDDEN};",
    f"my password is {HIDDEN}",
    f"login --password {HIDDEN}",
    f"mysql -u root -p{HIDDEN}",
    f"curl -u me:{HIDDEN} localhost",
    f'-H "Authorization: Bearer {HIDDEN}"',
    f"Authorization: Basic {HIDDEN}",
    f"Cookie: sid={HIDDEN}",
    f"mail {HIDDEN}@example.com",
    f"/home/{HIDDEN}/app",
    f"file:///Users/{HIDDEN}/app",
    f"cd /mnt/c/Users/{HIDDEN}",
    f"gcc -I/home/{HIDDEN}/include",
    f"C:\\Users\\Some {HIDDEN}\\app",
    f"C:\\\\Users\\\\{HIDDEN}\\\\app",
    f"~/.claude/projects/-home-{HIDDEN}-app/log.jsonl",
    "wJalrXUtnFEMI/K7MDENG" + "/hunter2PxRfiCYEXAMPLEKEY",
]


@pytest.mark.parametrize("text", SECRETS)
def test_secrets_are_removed(text):
    assert "hunter2" not in redact(text)


@pytest.mark.parametrize(
    "text",
    [
        "the password is wrong and the token refresh fails",
        "max_tokens: 100, tokenizer = load(), if password == other",
        "see src/pages/home/Index.tsx and http://localhost:3000/@vite/client",
        "commit 9f2c1aa0b7d34e5f8a6c1d2e3f4a5b6c7d8e9f01 bumps react@18.2.0",
        "--- PASS: TestExporter (0.01s)",
        "task-management-and-risk-assessment uses the bearer token",
        "AbstractSingletonProxyFactoryBeanConfiguration2",
    ],
)
def test_ordinary_text_is_kept(text):
    assert redact(text) == text


@given(st.sampled_from(SECRETS), st.integers(0, 400), st.sampled_from([" ", "\n"]), st.sampled_from([0, 0.25, 1]))
def test_no_cut_leaves_part_of_a_secret(secret, position, filler, tail):
    text = f"{('.' + filler) * position} {secret} {('.' + filler) * (400 - position)}"
    kept = retain(text, 2 * position + 25 if tail < 1 else 2 * (400 - position) + 15, tail=tail)
    assert "hunt" not in kept and "ter2" not in kept


@given(st.text(st.sampled_from("a \n😀é"), max_size=80), st.integers(10, 60), st.sampled_from([0, 0.25, 1]))
def test_text_is_cut_only_when_over_the_cap(text, cap, tail):
    kept = retain(text, cap, tail=tail)
    assert len(kept.encode("utf-16-le")) <= 2 * cap
    assert isinstance(kept, Clipped) == (len(text.encode("utf-16-le")) > 2 * cap) == (kept != text)
