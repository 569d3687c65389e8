"""MCP's and /v1's part in the permission state machine."""

import re

from tests.platform.access.steps import EITHER, PICKS, rule


def planted(text):
    return set(re.findall(r"plantedword\d+x", text))


class ProgramRules:
    def __init__(self):
        super().__init__()
        # By person: the messages that their chat program keeps, and each word in them with its source and path.
        self.chats = {}

    def _tool(self, person, name, /, **arguments):
        body = {
            "jsonrpc": "2.0",
            "id": 1,
            "method": "tools/call",
            "params": {"name": name, "arguments": arguments},
        }
        response = person.http.post(f"{self.server.url}/mcp", json=body)
        assert response.status_code == (200 if person.id in self.oracle.members else 404)
        return response.text

    @rule(who=PICKS, which=PICKS)
    def use_tools(self, who, which):
        oracle, person = self.oracle, self.people[who % len(self.people)]
        found = self._tool(person, "search", query="plantedword", mode="exact", limit=50)
        assert planted(found) == oracle.words(person.id, oracle.agent_may_read)
        listed = set(re.findall(r"src_\w+", self._tool(person, "list_sources"))) - self.site_source_ids()
        assert listed == {source.id for source in oracle.sources if oracle.agent_may_ask(person.id, source)}
        recalled = set(
            re.findall(r"keptword\d+x", self._tool(person, "recall_memory", query="prefer", limit=20))
        )
        assert recalled == (self.own_words(person) if person.id in oracle.members else set())
        source = oracle.sources[which % len(oracle.sources)]
        may_read = oracle.agent_may_read(person.id, source)
        for path, word in source.files.items():
            place = {"source": source.id, "path": path}
            assert planted(self._tool(person, "read_file", **place)) == ({word} if may_read else set())
            assert (
                '"valid":true' in self._tool(person, "validate_quotation", quotation=word, **place)
            ) == may_read
            self.seen["tool read" if may_read else "tool refused"] += 1

    @rule(which=PICKS, who=PICKS, closed=[True, True, False])
    def close_to_mcp(self, which, who, closed):
        bases = [*self.oracle.bases, *self.oracle.personal_bases]
        base = bases[which % len(bases)]
        request = "PATCH", f"knowledge-bases/{base.id}", {"closed_to_mcp": closed}
        if self.attempt(self.people, who, self.manages(base), *request)[0]:
            base.closed_to_mcp = closed
            self.ask_as_agent(who)

    @rule(who=PICKS)
    def ask_as_agent(self, who):
        """It goes on with the person's own conversation, whose earlier answers may rest on what is closed to it."""
        oracle, person = self.oracle, self.people[who % len(self.people)]
        allowed = oracle.words(person.id, oracle.agent_may_ask)
        cited = [
            each for each in self.cited if not each.erased and oracle.agent_may_ask(person.id, each.source)
        ]
        earlier = self.conversations.get(person)
        place = {"conversation_id": earlier} if earlier else {"model": "scripted"}
        self.model.requests.clear()
        reply = self._tool(person, "ask", question="What is the code?", **place)
        assert planted(reply) == allowed
        sent = planted("".join(request.text for request in self.model.requests))
        assert sent <= allowed | {each.word for each in cited}
        for each in [each for each in self.cited if each.asker is person][-4:]:
            opened = self._tool(person, "open_citation", id=each.citation["id"])
            assert planted(opened) == ({each.word} if each in cited else set())
        if earlier and allowed:
            self.note_citations(person, person.get(f"conversations/{earlier}/turns")[-1])
        readable = oracle.words(person.id, oracle.agent_may_read)
        assert planted(self._tool(person, "search_knowledge", query="plantedword", limit=20)) <= readable
        self.seen[
            "agent asked" if allowed == oracle.words(person.id, oracle.may_ask) else "agent kept out"
        ] += 1

    @rule(who=PICKS, regenerate=EITHER)
    def chat(self, who, regenerate):
        """The client resends answers whose sources may have been taken away since. They must reach no model."""
        oracle, person = self.oracle, self.people[who % len(self.people)]
        messages, origins = self.chats.setdefault(person, ([], {}))
        allowed, sent = (
            oracle.words(person.id, oracle.may_ask),
            [*messages, {"role": "user", "content": "The code?"}],
        )
        # Asking twice after the same reply makes a branch, into which the earlier turns are copied.
        for _ in range(1 + regenerate):
            self.model.requests.clear()
            body = {"model": "quoth@scripted", "messages": sent}
            response = person.http.post(f"{self.server.url}/v1/chat/completions", json=body)
            assert response.is_success == bool(allowed), response.text
            assert planted(response.text) == allowed
            replaced = {
                w for w, (s, path) in origins.items() if path in s.files and oracle.may_ask(person.id, s)
            }
            assert planted("".join(request.text for request in self.model.requests)) <= allowed | replaced
        if allowed:
            self.seen["chat resent" if messages else "chat"] += 1
            messages[:] = [*sent, response.json()["choices"][0]["message"]]
            origins |= {
                w: (s, path)
                for s in (*oracle.sources, *oracle.pages)
                for path, w in s.files.items()
                if w in allowed
            }
