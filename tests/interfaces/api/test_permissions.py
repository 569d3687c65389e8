"""Managing access. Who then sees what is checked at length by tests/access."""

FORBIDDEN = (403, "forbidden")


def test_a_hidden_name_is_free_and_an_id_cannot_be_shadowed(team):
    owner, editor = team.owner, team.member
    owner.put(f"knowledge-bases/{team.base}/roles/person/{editor.id}", role="editor")
    owner.knowledge_base(name="Merger", private=True)
    hidden = owner.source(team.base, name="merger", readers=[])
    owner.source(team.base, readers=[])

    editor.knowledge_base(name="Merger")
    assert editor.get(f"sources/{editor.source(team.base)}")["name"] == "Uploads"
    own = editor.source(team.base, name="merger")
    assert editor.refusal("PATCH", f"sources/{own}", {"name": "handbook"}) == (409, "conflict")
    editor.patch(f"sources/{own}", name=hidden)

    assert owner.get(f"sources/{hidden}")["name"] == "merger"
    assert owner.post("search", query="x", sources=[hidden])["hits"] == []


def test_each_role_does_only_its_own_part(team):
    owner, member, base, source = (
        team.owner,
        team.member,
        f"knowledge-bases/{team.base}",
        f"sources/{team.source}",
    )
    editing = [
        ("POST", f"{base}/sources", {"kind": "uploads"}),
        ("POST", f"{source}/sync"),
        ("PUT", f"{source}/files?path=a.txt"),
    ]
    managing = [
        ("PATCH", base, {"allow_knowledge_qa_without_source_access": True}),
        ("GET", f"{base}/roles"),
        ("GET", f"{source}/access"),
        ("PUT", f"{source}/readers/person/{member.id}"),
        ("PUT", f"{base}/roles/person/{member.id}", {"role": "manager"}),
    ]
    administering = [
        ("POST", "groups", {"name": "g"}),
        ("PATCH", "", {"name": "w"}),
        ("PATCH", f"members/{member.id}", {"role": "admin"}),
    ]
    for role, allowed, refused in (
        ("viewer", [], editing + managing),
        ("editor", editing, managing),
        ("manager", managing, administering),
    ):
        owner.put(f"{base}/roles/person/{member.id}", role=role)
        assert {member.refusal(*request) for request in refused} == {FORBIDDEN}
        for request in allowed:
            member.call(*request)
    assert (
        member.refusal("DELETE", base)
        == member.refusal("DELETE", f"{base}/roles/person/{member.id}")
        == (409, "conflict")
    )


def test_a_source_is_shared_by_a_manager_of_both_sides_and_none_follows_it(server, team):
    owner, member = team.owner, team.member
    private = owner.knowledge_base(private=True)
    source = owner.source(private, {"plan.txt": "The plan is numbat.\n"})
    sharing = f"sources/{source}/shared-into/{team.base}"
    assert member.found("numbat") == []

    owner.put(sharing)
    assert member.found("numbat") == ["plan.txt"]
    assert member.get(f"sources/{source}")["knowledge_base_ids"] == [team.base]
    assert member.refusal("PUT", f"sources/{source}/shared-into/{member.knowledge_base()}", {}) == FORBIDDEN

    group = owner.post("groups", name="Contractors")["id"]
    owner.put(f"groups/{group}/members/{member.id}")
    owner.put(f"knowledge-bases/{private}/roles/group/{group}", role="none")
    owner.put(f"sources/{source}/readers/person/{member.id}")
    assert member.found("numbat") == []
    owner.delete(f"groups/{group}")
    assert member.found("numbat") == ["plan.txt"]
    owner.delete(sharing)
    assert member.found("numbat") == []
    assert member.refusal("GET", f"sources/{source}") == (404, "not_found")
