"""What is decided, and what is still to do, about the secrets in sources. No value is stored."""

from sqlalchemy.orm import Mapped, mapped_column

from quoth.platform.store.tables.base import Base, part_of


class ReleasedSecret(Base):
    """A false match, which one source shows wherever it stands."""

    __tablename__ = "released_secrets"
    source_id: Mapped[str] = part_of("sources", primary_key=True)
    fingerprint: Mapped[str] = mapped_column(primary_key=True)


class UnmaskedSource(Base):
    """A source whose stored text may show secrets. It is masked before the data folder is used."""

    __tablename__ = "unmasked_sources"
    source_id: Mapped[str] = part_of("sources", primary_key=True)
