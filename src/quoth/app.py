"""The object graph of one data folder."""

from pathlib import Path

from quoth.answers.conversations.attempts import Attempts
from quoth.answers.conversations.contexts import Contexts
from quoth.answers.conversations.rechecking import Rechecking
from quoth.answers.upkeep import UPKEEP, upkeep
from quoth.base.settings import load_settings
from quoth.knowledge.memory.facts import EMBEDDING_JOB
from quoth.knowledge.memory.recall import Memories
from quoth.knowledge.retrieval.finding import Finder
from quoth.knowledge.retrieval.trees import Trees
from quoth.knowledge.sources.projections import Projections
from quoth.knowledge.sources.rechecks import RECHECK
from quoth.knowledge.sources.storage import Storage
from quoth.knowledge.sources.syncing import Syncing
from quoth.knowledge.sources.tidying import Tidying
from quoth.knowledge.sources.vector_index import VectorIndex
from quoth.knowledge.unified.authorities import GuideAuthority, MemoryAuthority, SourceAuthority
from quoth.knowledge.unified.service import Knowledge
from quoth.knowledge.unified.wiki import WikiAuthority
from quoth.knowledge.wiki.wikis import Wikis
from quoth.lib.index.searcher import Searcher
from quoth.platform.access.tenancy import local_owner
from quoth.platform.data_folder import pair_with_database, prepare_folder
from quoth.platform.jobs import queue
from quoth.platform.jobs.runner import Handler, Runner
from quoth.platform.jobs.worker import Pool, Worker
from quoth.platform.metering.embeddings import Embeddings
from quoth.platform.metering.gateway import Gateway
from quoth.platform.store.database import Database
from quoth.platform.store.schema import migrate
from quoth.platform.store.vault import Vault


class App:
    def __init__(self, home: Path) -> None:
        self.home = home
        self.settings = settings = load_settings(home)
        prepare_folder(home)
        self.database = Database(
            home, settings.database_url.get_secret_value() if settings.database_url else None
        )
        migrate(self.database, home)
        self.owner = local_owner(self.database)
        pair_with_database(home, self.owner)

        self.vault = Vault(home)
        self.storage = Storage(home)
        self.searcher = Searcher(VectorIndex(self.database, home).nearest)
        self.gateway = Gateway(self.database, self.vault, settings.model_timeout_seconds)
        self.embeddings = Embeddings(settings, self.gateway)
        self.projections = Projections(self.database, self.storage, self.embeddings)
        self.trees = Trees(self.storage, self.projections)
        self.finder = Finder(settings, self.searcher, self.embeddings, self.projections)
        self.wikis = Wikis(
            self.database,
            settings,
            self.storage,
            self.searcher,
            self.gateway,
            self.embeddings,
            self.projections,
        )
        self.memories = Memories(self.database, self.embeddings)
        self.contexts = Contexts(self.database, self.memories)
        authorities = (
            MemoryAuthority(self.database, self.memories),
            SourceAuthority(self.database, self.trees, self.finder, self.wikis),
            WikiAuthority(self.database, self.wikis),
            GuideAuthority(),
        )
        self.knowledge = Knowledge(self.embeddings, authorities)

        syncing = Syncing(self.database, self.storage, self.vault, settings)
        tidying = Tidying(
            self.database, self.storage, self.searcher, self.embeddings, self.wikis.indexes.erase
        )
        attempts = Attempts(
            self.database,
            settings,
            self.trees,
            self.finder,
            self.gateway,
            self.memories,
            self.contexts,
            self.wikis,
        )
        self.runner = Runner(self.database, settings.job_lease_seconds)
        for kind, handler in {
            "sync": Handler(syncing.run),
            "refresh": Handler(syncing.run, max_tries=1),
            "index": Handler(self.projections.index),
            "embed": Handler(self.projections.embed),
            RECHECK: Handler(Rechecking(self.database, self.trees).run),
            EMBEDDING_JOB: Handler(self.memories.embed),
            **self.wikis.handlers,
            # Deleted text must leave the disk, however long something stands in the way.
            "tidy": Handler(tidying.tidy, max_tries=1000),
            "erase": Handler(tidying.erase, max_tries=1000),
            "upkeep": Handler(lambda lease: upkeep(lease, settings, self.storage), max_tries=1000),
            "turn": Handler(attempts.run, max_tries=1000),
        }.items():
            self.runner.register(kind, handler)

    def start_worker(self, *, takes_jobs: bool = True) -> Worker:
        with self.database.write() as db:
            queue.enqueue(db, UPKEEP)
        pools = (
            Pool(
                ("turn",),
                self.settings.running_turns,
                self.settings.running_turns_per_organisation,
                in_all=self.settings.running_turns,
                drain_seconds=self.settings.drain_seconds,
            ),
            # Syncs mostly wait, on a remote or on a parser's process.
            Pool(("sync", "refresh"), 6, per_organisation=4),
            Pool(("index",), 2),
            Pool(("embed",), 1),
            Pool((RECHECK,), 1),
            Pool((EMBEDDING_JOB,), 1),
            Pool(("wiki",), 1),
            Pool(("wiki_model",), 2, per_organisation=1),
            Pool(("wiki_index",), 1),
            Pool(("tidy", "erase", "upkeep"), 2),
        )
        worker = Worker(self.database, self.runner, pools if takes_jobs else ())
        worker.start()
        return worker

    def close(self) -> None:
        self.runner.close()
        self.gateway.close()
        self.searcher.close()
        self.storage.close()
        self.database.close()
