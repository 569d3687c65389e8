import pytest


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
