"""Share links in the permission state machine. Each is checked again after every later change of access."""

from dataclasses import dataclass, replace

from tests.platform.access.steps import PICKS, invariant, rule


@dataclass
class Shared:
    id: str
    token: str
    reader: object
    # Its one citation, of the one source that it drew on.
    cited: object
    ended: bool = False

    def is_open(self, oracle):
        source = self.cited.source
        return (
            not self.ended
            and oracle.may_ask(self.cited.asker.id, source)
            and oracle.host_allows(self.reader.id, source)
        )


class ShareRules:
    def __init__(self):
        super().__init__()
        self.shares = []

    @rule(when=lambda self: self.cited, which=PICKS, whom=PICKS, audience=["organisation", "any_account"])
    def share_answer(self, which, whom, audience="any_account"):
        cited, readers = self.cited[which % len(self.cited)], [*self.people, self.server.owner]
        asker, source, reader = cited.asker, cited.source, readers[whom % len(readers)]
        if not self.oracle.may_ask(asker.id, source):
            status, _ = asker.refusal("POST", f"turns/{cited.turn['id']}/share")
            assert status == (403 if asker.id in self.oracle.members else 404)
            return
        if not source.files or source in self.oracle.pages:
            return
        # A new answer, since the oracle does not know all that an earlier one drew on.
        turn = asker.ask("What is the code?", model="quotes", scope={"sources": [source.id]})
        token, citation = asker.share(turn, audience=audience), turn["citations"][0]
        opened = reader.request("POST", "/shares/open", {"token": token})
        is_in_audience = audience == "any_account" or reader in self.people
        assert opened.is_success == (is_in_audience and self.oracle.host_allows(reader.id, source))
        if is_in_audience and not opened.is_success:
            self.seen["share kept by host"] += 1
        if opened.is_success:
            cited = replace(
                cited, turn=turn, citation=citation, word=source.files[citation["path"]], erased=False
            )
            self.cited.append(cited)
            self.shares.append(Shared(opened.json()["id"], token, reader, cited))
            self.seen["answer shared"] += 1

    def end_shares_of(self, person):
        for share in self.shares:
            share.ended |= share.cited.asker is person

    @invariant
    def a_share_opens_only_while_its_sharer_may_see_its_source(self):
        for share in self.shares[-2:]:
            oracle, reader, cited, is_open = (
                self.oracle,
                share.reader,
                share.cited,
                share.is_open(self.oracle),
            )
            assert (share.id in [each["id"] for each in reader.get("/shares")]) == is_open
            assert reader.request("POST", "/shares/open", {"token": share.token}).is_success == is_open
            evidence = reader.request("GET", f"/shares/{share.id}/evidence/{cited.citation['marker']}")
            assert evidence.is_success == is_open
            if is_open:
                is_allowed = not oracle.is_denied(reader.id, cited.source.base)
                self.check_opened(
                    evidence.json(), cited, oracle.may_read(reader.id, cited.source), is_allowed
                )
            else:
                self.seen["share closed"] += 1
