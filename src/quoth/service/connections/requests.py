"""What people say when they make or change a connection."""

from typing import Annotated, Literal, Self

from pydantic import Field, StringConstraints, model_validator

from quoth.knowledge.connections.choice import Choice
from quoth.lib.hosts.protocol import HostKind
from quoth.lib.sites.protocol import SiteKind
from quoth.service.shapes import Body, Name, Secret

Word = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=300)]
Words = Annotated[list[Word], Field(max_length=2000)]
# Printable ASCII, as it goes into a header.
Token = Annotated[str, StringConstraints(strip_whitespace=True, pattern=r"^[!-~]+$", max_length=4000)]
Permissions = Literal["host", "quoth"]


class HostCredentials(Body):
    """A token, or a GitHub App's id and private key. Stored encrypted, and never shown again."""

    token: Annotated[str, StringConstraints(strip_whitespace=True, max_length=20_000)] | None = Field(
        default=None,
        repr=False,
        description="For Confluence Cloud, E-MAIL:TOKEN. For Drive, the JSON of a service account's key.",
    )
    app_id: Word | None = None
    private_key: Annotated[str, Field(max_length=20_000)] | None = Field(default=None, repr=False)

    @model_validator(mode="after")
    def _one_kind(self) -> Self:
        if not (bool(self.app_id) == bool(self.private_key) != bool(self.token)):
            raise ValueError("give either a token, or an App's id and private key")
        return self


class RepositoryChoice(Body):
    include: Words = Field(default=[], description="Globs on repositories' names. Empty for all.")
    exclude: Words = []
    topics: Words = Field(default=[], description="A repository needs one of these. Empty for any.")
    forks: bool = False
    archived: bool = False
    discussions: bool = Field(default=True, description="Whether issues and pull requests come too.")

    def chosen(self) -> Choice:
        return Choice(**self.model_dump())


class NewConnection(Body):
    kind: HostKind
    url: Secret = Field(description="The host's address, such as https://github.com.")
    organisation: Word
    credentials: HostCredentials
    choice: RepositoryChoice = RepositoryChoice()
    name: Name | None = None
    embed: bool = True
    permissions: Permissions = Field(
        default="host",
        description="Who reads its sources: those whom the host lets, or those who are given them in Quoth.",
    )


Places = Annotated[
    Words, Field(description="Spaces, pages or folders, by id, key or title. Empty for all, now and later.")
]
Readers = Annotated[Words, Field(description="Members by e-mail address or id, and groups by name or id.")]


class NewSiteConnection(Body):
    kind: SiteKind
    url: Secret = Field(description="Of the site, or of one space, page or folder in it.")
    credentials: HostCredentials | None = Field(default=None, description="Only a website needs none.")
    places: Places = []
    name: Name | None = None
    embed: bool = True
    permissions: Permissions | None = Field(
        default=None,
        description="Confluence and Drive say who reads, unless this is `quoth`. Notion and websites cannot.",
    )
    # Where the site does not say who reads: you do, and these.
    readers: Readers = []
    everyone: bool = Field(default=False, description="Whether all in its knowledge base read it.")


AnyNewConnection = Annotated[NewConnection | NewSiteConnection, Field(discriminator="kind")]


class ConnectionChange(Body):
    name: Name | None = None
    credentials: HostCredentials | None = None
    embed: bool | None = Field(default=None, description="For all of its sources, and those to come.")
    choice: RepositoryChoice | None = Field(
        default=None, description="Replaces the present one. What it leaves out is erased at once."
    )
    # For a site. Each replaces the present one, and pages that `places` leaves out are erased.
    places: Places | None = None
    readers: Readers | None = None
    everyone: bool | None = None
