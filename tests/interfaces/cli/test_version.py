from importlib.metadata import version


def test_the_version_is_printed_without_making_a_data_folder(cli, home):
    result = cli("--version")

    assert (result.returncode, result.stdout) == (0, f"quoth {version('quoth')}\n")
    assert not home.exists()
