"""Choosing archives by session id, first request and last activity, while parsing as few as possible."""

import contextlib
import heapq
import math
from collections.abc import Sequence

from afteraction import Session
from afteraction.archives import Archive
from afteraction.runs import Window
from afteraction.session import Prompt

from afteraction_metrics.documents import Failure
from afteraction_metrics.flags import Selection
from afteraction_metrics.source import Source

_CLOCK_SLACK_SECONDS = 60


def select(selection: Selection, window: Window, source: Source) -> list[Archive]:
    roots = () if selection.places else source.roots()
    archives = source.find(selection.places or filter(lambda root: root.is_dir(), roots))
    if not archives and not selection.places:
        raise Failure("found none of this user's sessions; name a log or a folder", ", ".join(map(str, roots)) or None)
    if selection.session_ids:
        # Beside a folder to search, a session's own folder is one more session.
        extra = source.find(selection.session_dirs) if selection.paths or selection.debug_roots else []
        chosen = {*extra, *_with_ids(archives, selection.session_ids, source)}
        archives = [archive for archive in archives if archive in chosen]
    if selection.contains or (selection.recent or math.inf) < len(archives):
        chosen = _latest(archives, selection.recent or len(archives), selection.contains, window, source)
        archives = [archive for archive in archives if archive in chosen]
    return archives


def _with_ids(archives: Sequence[Archive], ids: Sequence[str], source: Source) -> list[Archive]:
    """Tools put a session's id in its path, so such files are tried first. The log itself decides."""
    wanted = {each.strip().lower() for each in ids}
    likely = {archive: None for archive in archives if any(each in str(archive.path).lower() for each in wanted)}
    chosen, missing = [], set(wanted)
    for candidates in (list(likely), [archive for archive in archives if archive not in likely]):
        for archive, reading in zip(candidates, source.read(candidates), strict=True):
            names = {archive.path.parent.name.lower()} if reading.session or reading.errors else set()
            if reading.session:
                names.add(reading.session.id.lower())
            if names & wanted:
                chosen.append(archive)
                missing -= names
        if not missing:
            return chosen
    raise Failure("no session has the id given with --session-id", ", ".join(sorted(missing)))


def _last_written(archive: Archive) -> float:
    """No event is later than this. The change time covers a file whose modification time was set back."""
    try:
        return max(
            max(stat.st_mtime, stat.st_ctime) for stat in (p.stat() for p in (archive.path, *archive.companions))
        )
    except OSError:
        return math.inf  # reading it will say why


def _first_request(session: Session) -> str:
    return next((event.text for event in session.events if isinstance(event, Prompt)), "")


def _latest(archives: Sequence[Archive], limit: int, text: str | None, window: Window, source: Source) -> set[Archive]:
    """The archives of the `limit` matching sessions that were last active, and those tried that cannot be read."""
    written = {archive: _last_written(archive) for archive in archives}
    candidates = sorted(archives, key=written.__getitem__, reverse=True)
    chosen: set[Archive] = set()
    by_session: dict[tuple[str, float], list[Archive]] = {}
    best: list[tuple[float, tuple[str, float]]] = []  # a heap, with the least recent first
    clocks_agree = True
    with contextlib.closing(source.read(candidates, keep_text=bool(text))) as readings:
        for archive in candidates:
            if clocks_agree and len(best) == limit and written[archive] < best[0][0]:
                break
            reading = next(readings)
            session = reading.session
            if reading.errors:
                chosen.add(archive)
            if session is None or (text and text not in _first_request(session)):
                continue
            times = [event.time or 0 for event in session.events if window.holds(event.time)]
            if window and not times:
                continue
            active = max(times, default=0)
            clocks_agree = clocks_agree and active <= written[archive] + _CLOCK_SLACK_SECONDS
            identity = (session.id, min(times, default=0))  # a backup takes no place of its own
            if identity not in by_session:
                (heapq.heappush if len(best) < limit else heapq.heappushpop)(best, (active, identity))
            by_session.setdefault(identity, []).append(archive)
    return chosen.union(*(by_session[identity] for _, identity in best))
