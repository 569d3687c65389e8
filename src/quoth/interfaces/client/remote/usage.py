"""`quoth usage` on a server: the organisation's for its admins, and otherwise one's own."""

from datetime import date

from quoth.base.errors import NotFound
from quoth.interfaces.client.remote.address import Server
from quoth.interfaces.client.remote.connection import Connection, rebuilt
from quoth.platform.metering.credits import Credits
from quoth.platform.metering.reports import Report


def usage_on(
    server: Server, organisation: str | None, since: date | None, until: date | None, *, as_csv: bool
) -> bytes | tuple[Report, Credits | None]:
    with Connection(server) as connection:
        me = connection.get("/me")
        wanted = organisation or next(
            (w["organisation_id"] for w in me["workspaces"] if w["id"] == connection.workspace_id), None
        )
        found = [each for each in me["organisations"] if wanted in (each["id"], each["name"])]
        if len(found) != 1:
            known = ", ".join(f"{each['id']} ({each['name']})" for each in me["organisations"])
            raise NotFound(
                "That is not the name of exactly one of your organisations.", f"Use an id: {known}."
            )
        base, is_admin = f"/organisations/{found[0]['id']}", found[0]["role"] == "admin"
        path = f"{base}/{'usage' if is_admin else 'my-usage'}"
        days = {name: day.isoformat() for name, day in (("since", since), ("until", until)) if day}
        if as_csv:
            return connection.request("GET", f"{path}.csv", params=days).content
        credits = connection.get(f"{base}/credits")["credits"] if is_admin else None
        return rebuilt(Report, connection.get(path, **days)), rebuilt(Credits, credits) if credits else None
