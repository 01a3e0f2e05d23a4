"""The classifier. It answers by itself, and loads its model on first use."""

from afteraction import Answer, Classifier, Decline, Unit


def evidence(unit: Unit) -> Answer | Decline:
    from afteraction_prompt_language.detect import detect

    return detect(unit.prompt.text)


CLASSIFIER = Classifier(name="prompt_language", scope="prompt", evidence=evidence)
