"""The parts of the wiki, put together."""

from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources.storage import Storage
from quoth.knowledge.wiki.compiling import Compiler
from quoth.knowledge.wiki.indexing import Indexes
from quoth.knowledge.wiki.trees import WikiProvider
from quoth.knowledge.wiki.uses import Uses
from quoth.knowledge.wiki.views import Views
from quoth.lib.index.searcher import Searcher
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.store.database import Database


class Wikis:
    def __init__(
        self,
        database: Database,
        storage: Storage,
        searcher: Searcher,
        embeddings: Embeddings,
        trees: Trees,
    ) -> None:
        self.database = database
        self.embeddings = embeddings
        self.views = Views(database, storage)
        self.indexes = Indexes(database, storage, self.views, searcher, embeddings)
        self.provider = WikiProvider(database, self.views, self.indexes, trees)
        self.uses = Uses(database, trees, searcher)
        self.compiler = Compiler(database, storage, embeddings)
