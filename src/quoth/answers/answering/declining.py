"""What a person is told when there is no answer."""

NO_ANSWER = "No answer: nothing in these sources clearly answers the question."
CLOSEST = "These places came closest. They are not an answer:"


def what_to_try(answerer: str | None) -> str:
    with_model = ", or ask with a model" if answerer == "quotes" else ""
    return f"Try the words that the sources would use, or more sources{with_model}."
