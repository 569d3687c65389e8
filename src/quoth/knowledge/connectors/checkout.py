"""A Git repository on this machine."""

from quoth.knowledge.connectors.protocol import Connector, PublicKind


class CheckoutConnector(Connector):
    kind = "checkout"
    public_kind: PublicKind = "git"
    has_history = True
    is_local = True


CHECKOUT = CheckoutConnector()
