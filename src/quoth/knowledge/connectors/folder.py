"""A plain folder."""

from quoth.knowledge.connectors.protocol import Connector, PublicKind


class FolderConnector(Connector):
    kind = "folder"
    public_kind: PublicKind = "folder"
    is_local = True


FOLDER = FolderConnector()
