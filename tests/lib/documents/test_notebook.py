import json

from tests.lib.documents.samples import cite, header_of, read, refuse


def test_prose_code_and_output_without_images():
    frame = "<table><tr><th>Batch<th>Days<tr><td>C<td>11.6</table>"
    outputs = [
        {"output_type": "stream", "text": ["10%\r100%\n", "\x1b[32mdone\x1b[0m \ud800\0\n"]},
        {"data": {"image/png": "iVBORw0KGgo", "text/plain": "<Figure size 240x160 with 1 Axes>"}},
        {"data": {"text/plain": "cut…", "text/html": frame}},
        {"ename": "KeyError", "evalue": "'D'", "traceback": ["noise"]},
    ]
    cells = [
        {"cell_type": "markdown", "source": ["# Seeds\n", "![plot](data:image/png;base64,iVBORw0KGgo=)"]},
        {"cell_type": "code", "source": []},
        {"cell_type": "code", "source": "# not a heading\nrun()", "outputs": outputs},
    ]
    document = read(
        "a.ipynb", json.dumps({"cells": cells, "metadata": {"language_info": {"name": "python"}}})
    )
    assert document.text == (
        "# Seeds\n![plot](data:…)\n\n```python\n# not a heading\nrun()\n```\n\n```output\n100%\ndone \n```\n\n"
        "| Batch | Days |\n| --- | --- |\n| C | 11.6 |\n\n```output\nKeyError: 'D'\n```\n"
    )
    assert cite(document, "11.6") == "cell 3"
    assert cite(document, "Seeds", "run()") == "cells 1–3"
    assert document.locate(6, 6).heading == "Seeds"
    assert header_of(document, "11.6") == "| Batch | Days |"


def test_a_merge_conflict_is_named():
    assert "merge conflict" in refuse("a.ipynb", '{\n<<<<<<< HEAD\n"cells": []}').reason
