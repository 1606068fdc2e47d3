"""Whom a token stands for."""

from datetime import datetime

from reviewer.api.auth import Call, route
from reviewer.api.schemas import Shape
from reviewer.projects.models import Role
from reviewer.runs.visibility import sees_results

TAG = "Token"


class Caller(Shape):
    project: str
    """Its slug."""
    name: str
    roles: list[str]
    sees_results: bool
    """False without the auditor's or observer's role, and while you hold answers to grade or rule on."""
    read_only: bool
    expires_at: datetime


@route(TAG, "GET /me", Caller, *Role)
def get_caller(request: Call) -> Caller:
    """The token's project, and what it may do there now."""
    member = request.member
    return Caller(
        project=member.project.slug,
        name=member.name,
        roles=member.roles,
        sees_results=sees_results(member),
        read_only=request.auth.is_read_only,
        expires_at=request.auth.expires_at,
    )
