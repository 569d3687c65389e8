"""The state machine's rule for definitions, references and outlines."""

from tests.platform.access.steps import PICKS, rule

# In the text of a definition and of a reference, but in no request.
WORD = "codedword"
CODE = f"def lookup({WORD}): ...\ndef caller({WORD}): lookup({WORD})\n"


class NavigationRules:
    @rule(which=PICKS)
    def navigate(self, which):
        """A file of code comes into a source and goes again. Meanwhile only its direct readers find it."""
        source = self.oracle.sources[which % len(self.oracle.sources)]
        editor = next((person for person in self.people if self.oracle.may_edit(person.id, source)), None)
        if editor is None:
            return
        for method, content in ("PUT", CODE), ("DELETE", None):
            sent = editor.request(
                method, f"sources/{source.id}/files", params={"path": "a.py"}, content=content
            )
            assert sent.is_success, sent.text
            if content:
                editor.settled(source.id)
            for person in self.people:
                may_find = bool(content) and self.oracle.may_read(person.id, source)
                expected = [may_find] * 3 + [may_find and self.oracle.agent_may_read(person.id, source)]
                for named in {}, {"sources": [source.id]}:
                    assert [WORD in found for found in self._look_ups(person, named)] == expected
                if content:
                    self.seen["navigated" if may_find else "navigation withheld"] += 1

    def _look_ups(self, person, named):
        for route, body in ("definitions", "name"), ("references", "name"), ("outline", "path"):
            yield person.request("POST", route, {body: "a.py" if body == "path" else "lookup", **named}).text
        yield self._tool(person, "navigate", name="lookup", find="callers", **named)
