"""Join the labels in corpus-labels.jsonl, which hold no text, to an unpacked copy of the corpus."""

import hashlib
from itertools import groupby
from pathlib import Path

from afteraction import Plugins, Turn
from afteraction.archives import find_archives
from afteraction.decoding import decode_json
from afteraction.reading import read_archive
from afteraction.units import split_turns
from turns import Conversation

LABELS = Path(__file__).with_name("corpus-labels.jsonl")


def prompt_hash(turn: Turn) -> str:
    return hashlib.sha256(turn.prompt.text.encode(errors="replace")).hexdigest()[:12]


def read_corpus(root: Path) -> list[Conversation]:
    adapters, conversations = Plugins().adapters, []
    records = [decode_json(line) for line in LABELS.read_bytes().splitlines()]
    for (file, repo), of_file in groupby(records, lambda record: (record["file"], record["repo"])):
        reading = read_archive(find_archives([root / file], adapters)[0], adapters)
        if reading.session is None:
            raise SystemExit(f"{file}: {'; '.join(reading.errors)}")
        turns, waiting = split_turns(reading.session), list(of_file)
        labels = []
        for turn in turns:
            # The first match, as one prompt may be typed many times.
            match = next((record for record in waiting if record["prompt"] == prompt_hash(turn)), None)
            labels.append(waiting.pop(waiting.index(match))["labels"] if match else {})
        conversations.append(Conversation(repo, turns, labels))
    joined = sum(bool(labels) for conversation in conversations for labels in conversation.labels)
    print(f"corpus: found the prompts of {joined} of {len(records)} labelled turns", flush=True)
    return conversations
