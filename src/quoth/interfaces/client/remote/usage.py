"""Usage on a server: the organisation's for its admins, and otherwise one's own."""

from datetime import date

from quoth.base.errors import NotFound
from quoth.interfaces.client.remote.connection import Connection
from quoth.platform.metering.credits import Credits
from quoth.platform.metering.reports import Report


class RemoteUsage:
    _api: Connection

    def usage_report(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> Report:
        return self._api.fetch(Report, self._usage_path(organisation), **_days(since, until))

    def usage_csv(
        self, since: date | None = None, until: date | None = None, organisation: str | None = None
    ) -> bytes:
        path = f"{self._usage_path(organisation)}.csv"
        return self._api.request("GET", path, params=_days(since, until)).content

    def credits(self, organisation: str | None = None) -> Credits | None:
        """None if the organisation has no credit limit, or if one is not its admin."""
        from quoth.service.usage import Funds

        path, is_admin = self._organisation(organisation)
        return self._api.fetch(Funds, f"{path}/credits").credits if is_admin else None

    def _usage_path(self, organisation: str | None) -> str:
        path, is_admin = self._organisation(organisation)
        return f"{path}/usage" if is_admin else f"{path}/my-usage"

    def _organisation(self, name_or_id: str | None) -> tuple[str, bool]:
        """Its path in the API, and whether one is its admin. The default is the workspace's organisation."""
        from quoth.service.people.account import Me

        me = self._api.fetch(Me, "/me")
        organisations_by_workspace = {each.id: each.organisation_id for each in me.workspaces}
        wanted = name_or_id or organisations_by_workspace.get(self._api.workspace_id)
        found = [each for each in me.organisations if wanted in (each.id, each.name)]
        if len(found) != 1:
            known = ", ".join(f"{each.id} ({each.name})" for each in me.organisations)
            raise NotFound(
                "That is not the name of exactly one of your organisations.", f"Use an id: {known}."
            )
        return f"/organisations/{found[0].id}", found[0].role == "admin"


def _days(since: date | None, until: date | None) -> dict[str, str]:
    return {name: day.isoformat() for name, day in (("since", since), ("until", until)) if day}
