from judge_kit import server_fixture  # noqa: F401
