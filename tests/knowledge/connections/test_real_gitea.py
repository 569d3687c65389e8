import pytest

from quoth import QuothError


@pytest.mark.long
@pytest.mark.only_sqlite
def test_an_organisation_is_imported_and_followed(q, gitea):
    gitea.add_organisation("imported")
    gitea.add_repository("imported/billing", {"tax.py": "VAT_RATE = 21\n"})

    connection = q.connect("gitea", gitea.url, "imported", token=gitea.token())

    assert [(each.name, each.state) for each in connection.repositories] == [("billing", "ready")]
    [before] = q.search("VAT_RATE")

    gitea.api("PATCH", "/repos/imported/billing", name="invoices")
    gitea.commit("imported/invoices", {"tax.py": "VAT_RATE = 23\n"})
    q.sync_connection("imported")

    [after] = q.search("VAT_RATE")
    assert (after.source, after.source_id) == ("invoices", before.source_id)
    assert "23" in after.text

    with pytest.raises(QuothError, match=f"without the organisation: {gitea.url}$"):
        q.connect("gitea", f"{gitea.url}/Imported/invoices", "imported", token=gitea.token())

    gitea.api("POST", "/orgs/imported/rename", new_name="renamed")
    with pytest.raises(QuothError, match="connect the new name"):
        q.sync_connection("imported")
    q.connect("gitea", gitea.url, "renamed", token=gitea.token())
    q.disconnect("imported")
    assert [hit.source_id for hit in q.search("VAT_RATE")] == [before.source_id]
