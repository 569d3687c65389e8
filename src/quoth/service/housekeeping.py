"""What a server's worker would have done since the data folder was last open."""

from quoth.answers.conversations.retention import expire_conversations
from quoth.app import App


def catch_up_here(app: App) -> None:
    expire_conversations(app.database.write, app.settings)
    app.foreground.keep_house()
    app.gateway.recover()
