"""The base of judges that speak HTTP. It offers no judge of its own."""

from afteraction_http_judge.judge import HttpJudge as HttpJudge
