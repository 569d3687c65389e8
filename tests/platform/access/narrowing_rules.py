"""Narrowed citations in the permission state machine: the model read the whole file, and cited one line of it."""

import json

from tests.platform.access.steps import EITHER, PICKS, rule
from tests.support.model_server import answer, read

# No planted words, as the file goes again within the step.
TEXT = "\n\n".join(["Nothing to see."] * 6 + ["The `GATE_CODE` is 4711.", "Besidethepoint."]) + "\n"


class NarrowingRules:
    @rule(which=PICKS, who=PICKS, whom=PICKS, names_line=EITHER)
    def cite_one_line(self, which, who, whom, names_line):
        oracle, source = self.oracle, self.oracle.sources[which % len(self.oracle.sources)]
        person, reader = (self.people[number % len(self.people)] for number in (who, whom))
        editors = [each for each in self.people if oracle.may_edit(each.id, source)]
        if not editors or not oracle.may_ask(person.id, source):
            return
        editors[0].upload(source.id, {"gate.txt": TEXT})
        self.model.script(read("gate.txt"), answer(f"`GATE_CODE` is 4711 [R1{':13' * names_line}]."))
        turn = person.ask("What opens it?", model="scripted", scope={"paths": {source.id: ["gate.txt"]}})
        [citation] = turn["citations"]
        share = reader.request("POST", "/shares/open", {"token": person.share(turn)})
        assert share.is_success == oracle.host_allows(reader.id, source)
        openers = [(person, f"citations/{citation['id']}")]
        if share.is_success:
            openers.append((reader, f"/shares/{share.json()['id']}/evidence/1"))
        for opener, url in openers:
            opened, is_direct = json.dumps(opener.get(url)), oracle.may_read(opener.id, source)
            assert ("4711" in opened) == (is_direct or not oracle.is_denied(opener.id, source.base))
            assert ("Besidethepoint" in opened) == is_direct
            self.seen["context" if is_direct else "context withheld"] += 1
        editors[0].request(
            "DELETE", f"sources/{source.id}/files", params={"path": "gate.txt"}
        ).raise_for_status()
        editors[0].settled(source.id)
