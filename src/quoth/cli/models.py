"""`quoth model` and `quoth usage`."""

from typing import Annotated

import typer

from quoth.cli.terminal import AsJson, print_json, say, session
from quoth.llm.profiles import PROFILES

app = typer.Typer(help="Add, list and remove models.", no_args_is_help=True)


@app.command()
def add(
    name: str,
    profile: Annotated[str, typer.Option(help=f"The kind of server: {', '.join(PROFILES)}.")],
    model_id: Annotated[str, typer.Option(help="The model's name on that server.")],
    base_url: Annotated[str | None, typer.Option(help="Default: the profile's usual address.")] = None,
    key_env: Annotated[
        str | None, typer.Option(metavar="VAR", help="The variable that holds the key.")
    ] = None,
    answerer: Annotated[str, typer.Option(help="explore (tool calls) or quick (one call).")] = "explore",
    context_window: Annotated[int | None, typer.Option(help="In tokens, as the server runs it.")] = None,
    reasoning: Annotated[str | None, typer.Option(help="A reasoning level, such as low or high.")] = None,
    as_json: AsJson = False,
) -> None:
    """Add a model. Questions, and the passages read for them, will be sent to it."""
    with session() as q:
        model = q.add_model(
            name,
            profile=profile,
            model_id=model_id,
            base_url=base_url,
            key_env=key_env,
            answerer=answerer,
            context_window=context_window,
            reasoning=reasoning,
        )
        is_default = q.models()[0].id == model.id
    if as_json:
        print_json(model)
        return
    say(
        f"Added {model.name} ({model.id}): {model.answerer}, with a window of {model.context_window:,} tokens."
    )
    say("It now answers by default." if is_default else f"Use it with `quoth ask --model {model.name}`.")


@app.command("list")
def list_models(as_json: AsJson = False) -> None:
    """List the models. The first is the default."""
    with session() as q:
        models = q.models()
    if as_json:
        print_json({"models": models})
    elif not models:
        say("No models, so answers are quotations. Add one with `quoth model add`.")
    for model in () if as_json else models:
        say(f"{model.name}{' (default)' * (model is models[0])}", "bold")
        say(
            f"  {model.model_id} at {model.base_url}; {model.profile}, {model.answerer}, {model.context_window:,} tokens"
        )


@app.command()
def remove(name: str) -> None:
    """Remove a model. Its answers and its usage stay."""
    with session() as q:
        q.remove_model(name)
    say(f"Removed {name}.")


def usage(as_json: AsJson = False) -> None:
    """Show the calls and tokens used, by model."""
    with session() as q:
        used = q.usage()
    if as_json:
        print_json({"models": used})
    elif not used:
        say("No model has been called.")
    for model, counts in () if as_json else used.items():
        unknown = f", {counts.unknown_calls:,} with no reply" if counts.unknown_calls else ""
        say(
            f"{model}: {counts.calls:,} calls{unknown}; {counts.input_tokens:,} tokens in, {counts.output_tokens:,} out"
        )
