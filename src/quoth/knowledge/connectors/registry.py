"""Every kind of source."""

from quoth.knowledge.connectors.checkout import CHECKOUT
from quoth.knowledge.connectors.folder import FOLDER
from quoth.knowledge.connectors.git_url import GIT_URL
from quoth.knowledge.connectors.protocol import Connector
from quoth.knowledge.connectors.site import SITE
from quoth.knowledge.connectors.threads import THREADS
from quoth.knowledge.connectors.uploads import UPLOADS

CONNECTORS: list[Connector] = [GIT_URL, CHECKOUT, FOLDER, UPLOADS, THREADS, SITE]


def connector_for(kind: str) -> Connector:
    """The connector of a source or an origin, by its `kind`."""
    return {connector.kind: connector for connector in CONNECTORS}[kind]


def kinds_taking_uploads() -> list[str]:
    """For a query, which cannot ask each row's connector."""
    return [connector.kind for connector in CONNECTORS if connector.takes_uploads]
