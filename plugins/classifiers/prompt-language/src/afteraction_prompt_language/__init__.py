"""In which human language is a prompt written? This needs no judge."""

from afteraction import Answer, Classifier, Decline, Unit, hookimpl


def evidence(unit: Unit) -> Answer | Decline:
    from afteraction_prompt_language.detect import detect

    return detect(unit.prompt.text)


@hookimpl
def afteraction_classifiers() -> list[Classifier]:
    return [Classifier(name="prompt_language", scope="prompt", evidence=evidence)]
