import pytest

from quoth.base.errors import InvalidInput
from quoth.base.settings import load_settings


def test_the_environment_overrides_the_file(tmp_path, monkeypatch):
    (tmp_path / "settings.toml").write_text("git_timeout_seconds = 5\njob_lease_seconds = 7", "utf-8-sig")
    monkeypatch.setenv("QUOTH_JOB_LEASE_SECONDS", "9")

    settings = load_settings(tmp_path)

    assert (settings.git_timeout_seconds, settings.job_lease_seconds) == (5, 9)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("git_timeout_seconds = -1", "git_timeout_seconds"),
        ("serch_route = 'hybrid'", "serch_route"),
        ("embedding_url = 'http://localhost/v1'", "needs embedding_model"),
        ("= 1", "not valid TOML"),
    ],
)
def test_a_bad_setting_is_named(tmp_path, text, message):
    (tmp_path / "settings.toml").write_text(text)

    with pytest.raises(InvalidInput, match=message):
        load_settings(tmp_path)
