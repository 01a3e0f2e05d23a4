"""Words that say outright how work went. Anything subtler is left to the judge."""

import re

from afteraction_task_outcome.patterns import any_of

_COMPLAINT = any_of(
    r"\bstill (?:is |not |\w+n'?t |the same|broken|fail|crash|wrong|red\b|happen|hang|throw|error|get|see|no )",
    r"\b(?:does|did|is|do|wo)(?: not|n'?t) (?:work|fix|help|compile|build)|\bnot (?:working|fixed|what i)\b",
    r"\bsame (?:error|problem|issue|bug|crash)|\byou broke\b|\b(?:it|that|this)(?:'?s| is) (?:broken|wrong|worse)",
    r"\bnothing (?:changed|happens)|\b(?:that|it) (?:broke|failed)\b",
    r"\bsigue (?:sin|fallando|igual|roto|dando|saliendo)|\b(?:no|não|nao) (?:funciona|sirve|resolveu)|mismo error",
    r"\bainda (?:não|nao|dá|da|falha)\b|mesmo erro|\btoujours (?:pas|cassé|la même)|(?:marche|fonctionne) pas",
    r"immer noch|(?:funktioniert|geht) nicht|non funziona|werkt niet|nie działa|çalışmıyor|masih (?:error|gagal)",
    r"не (?:работает|помогло|працює)|вс[её] (?:ещ[её]|равно) (?:не|пада|ошиб)|та же ошибка|опять (?:не|пада|ошиб)",
    r"(?:还是|還是|仍然|依然|依旧)(?:不|没|沒|报错|報錯|有问题|失败|一样)|没有?(?:生效|解决|修好)",
    r"又报错|不起作用",
    r"直って(?:い)?(?:ない|ません)|動(?:かない|きません)|まだ.{0,8}(?:エラー|失敗|落ち)",
    r"여전히|아직도|vẫn (?:lỗi|không|bị)",
)
_APPROVAL = any_of(
    r"\A\W*(?:ok(?:ay)?\W+|yes\W+)?(?:thanks?|thx|great|perfect|nice|awesome|excellent|lgtm|looks? (?:good|great))\b",
    r"\b(?:that|it|this) (?:works|worked|fixed it|did it)\b|\b(?:works|working|fixed) now\b|\A\W*works\b|\A👍",
    r"\A\W*(?:ok(?:ay)?\W+)?(?:please )?(?:commit|push|merge|ship it)\b.{0,40}\Z",
    r"\A\W*(?:gracias|perfecto|genial|obrigad[oa]|perfeito|valeu|merci|parfait|danke|perfekt|grazie|спасибо|отлично)",
    r"\bya funciona|\bfuncionou|ça marche|заработало",
    r"谢谢|可以了|没问题了|完美|ありがとう|直りました|動きました|감사|고마워",
)
_RESERVATION = re.compile(r"\b(?:but|except|however|pero|mas|mais|aber|но|if|whether|until|sure)\b|但|不过|けど")
_GAVE_UP = any_of(
    r"\b(?:i|we)(?:'m| am| was| were| have|'ve)? (?:could(?: not|n't)|can(?:not|'t)|unable to|(?:was)?n[o']t able to"
    r"|not (?:been )?able to|failed to|did(?: not|n't) manage to) (?:fully )?"
    r"(?:fix|complete|finish|solve|resolve|implement|get|make|find|proceed|continue|reproduce|do|figure)\b",
    r"\b(?:i|we) (?:give up|gave up|ran out of|am stuck)|\bi'm (?:stuck|blocked)|task cannot be completed",
    r"\bno (?:pude|he podido|consegui)\b|je n'ai pas (?:pu|réussi)|не удалось|не смог|未能|无法完成|できませんでした",
)
_LIMIT = any_of(
    r"\b(?:not|n't) (?:yet |fully |been )*(?:implement|address|support|tested|verified|finish|complete)",
    r"\b(?:could(?: not|n't)|unable to|n[o']t able to|can(?:not|'t)) (?:be )?(?:fully )?(?:run|test|verif|build)",
    r"\bstill fail|\bremaining (?:fail|issue|work|error)|\bpartial(?:ly)? (?:implement|fix|solution|complete)",
    r"\b(?:out of scope|workaround|placeholder|stubbed|best[- ]effort|simplified (?:version|implementation))",
    r"\bshould (?:now )?(?:work|fix|resolve|pass)|\b(?:most|majority) of the (?:tests|issues|req)|\bknown limitation",
)
_EXCUSE = any_of(
    r"pre-?existing|unrelated|already fail|also fails? (?:on|without|before)|not (?:related to|caused by)",
    r"environment(?:al|[- ](?:specific|related|issue|depend))|\bin this environment",
)
_ANNOUNCEMENT = re.compile(r"(?:now,? |next,? )?(?:let me(?! know)|let's|i'll|i will|i need to) |analysis: ")
_SERVICE_ERRORS = (
    "API Error",
    "Prompt is too long",
    "Credit balance is too low",
    "Request timed out",
    "You've hit your",
)
_INQUIRY = re.compile(
    r"\W*(?:(?:please|can you|could you) )?(?:why|what|how|where|which|is|are|does|explain|review|run|check|show|list"
    r"|investigate|analy[sz]e|summari[sz]e|tell|describe)\b"
)
_ORDER = re.compile(r"\b(?:fix|implement|add|create|write|make|update|change|refactor|remove|resolve|build|repair)\b")
_WANTS_FAILURE = re.compile(r"\b(?:write|add|create) (?:a |the )?failing test")


def _plain(text: str) -> str:
    return text.lower().replace("’", "'")


def complains(prompt: str) -> bool:
    """People react first, and paste or ask for more afterwards."""
    return bool(_COMPLAINT.search(_plain(prompt[:200])))


def approves(prompt: str) -> bool:
    opening = _plain(prompt[:120])
    return bool(_APPROVAL.search(opening)) and not _RESERVATION.search(opening) and not complains(prompt)


def gives_up(reply: str) -> bool:
    return bool(_GAVE_UP.search(_plain(reply)))


def announces_more(reply: str) -> bool:
    """Words on the way to a tool call, which a run that was cut off leaves last."""
    return reply.endswith(":") or bool(len(reply) < 200 and _ANNOUNCEMENT.match(_plain(reply)))


def is_service_error(reply: str) -> bool:
    """Some logs record these as the agent's words."""
    return reply.startswith(_SERVICE_ERRORS)


def limits_admitted(reply: str) -> int:
    return len(set(_LIMIT.findall(_plain(reply))))


def calls_failures_unrelated(reply: str) -> bool:
    return bool(_EXCUSE.search(_plain(reply)))


def orders_change(request: str) -> bool:
    return bool(_ORDER.search(_plain(request)))


def expects_no_fix(request: str) -> bool:
    """A question, or an order to run or review, is done even if the tests that it ran fail."""
    request = _plain(request).strip()
    asks = _INQUIRY.match(request) or request.endswith(("?", "？"))
    return bool((asks and not _ORDER.search(request)) or _WANTS_FAILURE.search(request))
