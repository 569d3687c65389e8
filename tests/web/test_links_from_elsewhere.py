from playwright.sync_api import expect


def test_a_citation_in_a_chat_completion_opens_its_lines(server, shop, visit):
    body = {"model": "quoth/Team", "messages": [{"role": "user", "content": "When are refunds accepted?"}]}
    reply = server.owner.http.post(f"{server.url}/v1/chat/completions", json=body).json()
    owner = visit(server.owner)

    owner.page.goto(reply["choices"][0]["message"]["annotations"][0]["url_citation"]["url"])

    expect(owner.evidence).to_contain_text("Refunds are accepted within 30 days of delivery.")
