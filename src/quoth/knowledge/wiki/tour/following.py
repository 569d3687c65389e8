"""Carrying a tour over to a source's new revision: citations follow their lines, or stop holding."""

from dataclasses import replace
from posixpath import basename

from quoth.base.evidence import Evidence, Revision
from quoth.knowledge.retrieval.freshness import Comparer
from quoth.knowledge.retrieval.tree import Tree
from quoth.knowledge.wiki import notes
from quoth.knowledge.wiki.material import Material
from quoth.knowledge.wiki.publishing import Transaction
from quoth.knowledge.wiki.tour import chapters
from quoth.knowledge.wiki.tour.chapters import Block, Cited, Section, Tour
from quoth.lib.index.corpus import Target
from quoth.platform.store.database import Database
from quoth.platform.store.tables.sources import Source


def follow(database: Database, checked: Transaction, source: Source, material: Material) -> Tour:
    """Bring the stored tour in line with the source as it is now, and return it. No model is called."""
    with database.read() as db:
        tour = chapters.load(db, source.id)
    plan, kept = tour.plan, []
    if plan and material.withholds(plan.seen):
        plan = None
        with checked() as db:
            notes.discard(db, [chapters.plan_id(source.id)])
    follower = _Follower(source, material)
    for chapter in tour.chapters:
        if material.withholds(chapter.note().lines):
            with checked() as db:
                notes.discard(db, [chapter.note_id])
            continue
        kept.append(replace(chapter, sections=[*map(follower.section, chapter.sections)]))
        if kept[-1] != chapter:
            with checked() as db:
                chapters.save(db, kept[-1])
    return Tour(plan, kept)


class _Follower:
    def __init__(self, source: Source, material: Material) -> None:
        contents, revision = material.contents, Revision(**source.revision or {})
        self._tree = Tree(
            source.id,
            source.name,
            source.kind,
            revision,
            contents,
            Target(contents),
            subfolder=source.subfolder,
        )
        self._comparer = Comparer(self._tree)

    def section(self, section: Section) -> Section:
        return Section(section.heading, [*map(self._block, section.blocks)])

    def _block(self, block: Block) -> Block:
        now = Block(block.text, [self._cited(each, block.text) for each in block.cited])
        if now.holds or self._tree.source_files.is_git:
            return now
        # Git keeps earlier versions, and may return to one. Nothing is kept of a document that was replaced.
        return Block("", [each if each.holds else replace(each, text="", scope="") for each in now.cited])

    def _cited(self, cited: Cited, said: str) -> Cited:
        lines, tree = cited.lines, self._tree
        if not (cited.holds or cited.text):
            return cited
        if tree.contents.files.get(lines.path) == lines.key:
            return replace(cited, holds=True)
        place = (lines.path, lines.version, lines.blob, lines.start_line, lines.end_line)
        then = Revision(cited.revision, tree.revision.kind)
        now = self._comparer.compare(Evidence("source", tree.source_id, tree.name, then, *place, cited.text))
        names_old_path = now.path != lines.path and basename(lines.path) in said.replace("\\", "")
        if now.path is None or now.start_line is None or names_old_path:
            return replace(cited, holds=False)
        file = tree.open(now.path)
        if now.start_line > len(file.lines):
            return replace(cited, holds=False)
        found = file.excerpt(now.start_line, now.start_line + lines.end_line - lines.start_line)
        return Cited.of(tree, found, cited.scope)
