"""Documents that people upload."""

from quoth.knowledge.connectors.protocol import Connector, PublicKind


class UploadsConnector(Connector):
    kind = "uploads"
    public_kind: PublicKind = "uploads"
    takes_uploads = True


UPLOADS = UploadsConnector()
