"""The kinds of work. Their spelling is an interface."""

from collections.abc import Callable

import attrs
from afteraction import Answer, Classifier, Evidence, Unit
from afteraction.units import Scope

VERSION = "1"
KINDS = {
    "code_understanding": ["code_qa", "planning"],
    "code_implementation": [
        "backend_features",
        "frontend_interfaces",
        "app_prototypes",
        "game_development",
        "refactoring",
        "bug_fixing",
    ],
    "code_validation": ["code_review", "security_audit", "testing"],
    "engineering_operations": [
        "repo_management",
        "build_and_release_pipelines",
        "environment_configuration",
        "job_management",
        "production_monitoring_and_investigation",
    ],
    "data_analysis": ["data_queries", "data_interpretation", "data_processing", "data_labeling"],
    "research": [
        "internal_knowledge",
        "market_and_competitive_landscape",
        "financial_markets_and_trading",
        "web_search",
    ],
    "knowledge_artifacts": ["documents", "presentations", "spreadsheets", "multimedia_assets", "pdfs"],
    "collaboration": ["message_drafting", "message_summaries", "scheduling", "task_management", "meeting_support"],
    "business_function_workflows": [
        "finance_and_accounting",
        "sales",
        "marketing_and_communications",
        "product_and_design",
        "customer_support",
        "recruiting_and_people_ops",
        "legal_and_compliance",
    ],
    "application_management": ["copilot_configuration", "data_entry", "browser_actions"],
    "other": [""],
}
L1_OF = {l2: l1 for l1, members in KINDS.items() for l2 in members}

_GUIDE = "\n".join(
    [
        "Go by what was asked for, not by the tools that it takes. Choose an l1 and one of its l2:",
        *(f"{l1}: {', '.join(members) or 'the empty string'}" for l1, members in KINDS.items()),
        "backend_features is any new code that is not UI, libraries and command-line tools too. app_prototypes is a "
        "new application from nothing. documents includes READMEs. copilot_configuration is setting up any coding "
        "agent: its instructions, rules, skills, MCP servers.",
    ]
)


def _consistent(answer: Answer, unit: Unit) -> Answer:
    """A portable schema cannot tie l2 to l1, so the more specific label decides."""
    l2 = answer.labels["l2"]
    return attrs.evolve(answer, labels={"l1": L1_OF[l2], "l2": l2})


def taxonomy_classifier(name: str, scope: Scope, question: str, evidence: Callable[[Unit], Evidence]) -> Classifier:
    return Classifier(
        name=name,
        scope=scope,
        question=f"{question} {_GUIDE}",
        labels={"l1": list(KINDS), "l2": list(L1_OF)},
        evidence=evidence,
        interpret=_consistent,
        taxonomy_version=VERSION,
    )
