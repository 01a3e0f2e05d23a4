"""Which user records hold something that the user asked of the agent."""

import re
from collections import deque
from typing import NamedTuple

from afteraction import SessionBuilder
from afteraction.builder import Origin
from afteraction.injected import without_injected

_COMMAND_NAME = re.compile(r"<command-name>/?([^<]+)</command-name>")
_LOCAL_OUTPUT = re.compile(r"\s*<local-command-std(?:out|err)>")
_NOT_FOR_THE_AGENT = ("/", '{"task_id":')  # in the queue: a command, or news of a background task


class Typed(NamedTuple):
    text: str
    anchor: str
    origin: Origin


class Prompts:
    """Opens and closes the main agent's turns.

    Some input proves to be a prompt only when the agent answers it, so that is held back until then.
    """

    def __init__(self, builder: SessionBuilder) -> None:
        self._builder = builder
        self._command: Typed | None = None
        self._command_is_local = False
        self._queue: deque[Typed] = deque()
        self._steering: list[Typed] = []
        self._logs_steering = False
        self.undecided = False  # whether anything is held back
        self.last_reply: Origin | None = None  # set while a reply is the last thing that the agent did

    def typed(self, typed: Typed) -> None:
        if _LOCAL_OUTPUT.match(typed.text):
            self._command_is_local = True
            return
        text = without_injected(typed.text)
        if command := _slash_command(text):
            self.settle(answered=False)
            self._command, self._command_is_local = typed._replace(text=command), False
            self.undecided = True
        elif text:
            self._steering = [held for held in self._steering if held.text != text]
            self.settle(answered=False)
            self._open_turn(typed._replace(text=text))

    def attachment_seen(self) -> None:
        """Releases that log attachments log a steering message as one, so the queue adds nothing."""
        self._logs_steering = True
        self._steering.clear()

    def queued(self, operation: str | None, typed: Typed) -> None:
        """Older releases log a message sent during a turn only as it enters and is removed from the queue."""
        if self._logs_steering:
            return
        typed = typed._replace(text="" if typed.text.startswith(_NOT_FOR_THE_AGENT) else without_injected(typed.text))
        if operation == "enqueue":
            self._queue.append(typed)
        elif operation == "popAll":  # taken back for editing
            self._queue.clear()
        elif operation in ("dequeue", "remove") and self._queue:
            taken = next((each for each in self._queue if typed.text and each.text == typed.text), self._queue[0])
            self._queue.remove(taken)
            if operation == "remove" and taken.text:
                self._steering.append(taken._replace(origin=typed.origin))
                self.undecided = True

    def settle(self, *, answered: bool) -> None:
        """Decide on what was held back, now that the agent has answered or something else has come instead."""
        if command := self._command:
            self._command = None
            name, _, arguments = command.text.partition(" ")
            # `/model opus` is handled by the program alone, and `/plan a cache` by both.
            signs = bool(arguments) + answered + (not self._command_is_local)
            if signs >= 2:
                self._open_turn(command)
                if not self._command_is_local:
                    self._builder.note("skill", name.lstrip("/"), time=command.origin.get("time"))
        while answered and self._steering:
            self._open_turn(self._steering.pop(0))
        self.undecided = bool(self._steering)

    def close_turn(self) -> None:
        if self.last_reply is not None:
            self._builder.end_with_reply(**self.last_reply)
            self.last_reply = None

    def _open_turn(self, typed: Typed) -> None:
        self.close_turn()
        self._builder.prompt(typed.text, typed.anchor, **typed.origin)


def _slash_command(text: str) -> str:
    """`/name arguments` as it was typed, if `text` is the program's record of that."""
    if not text.startswith(("<command-name>", "<command-message>")) or not (name := _COMMAND_NAME.search(text)):
        return ""
    arguments = text.partition("<command-args>")[2].rpartition("</command-args>")[0]
    return f"/{name[1].strip()} {arguments.strip()}".strip()
