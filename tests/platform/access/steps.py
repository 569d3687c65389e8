"""A random walk over a machine's rules, with its invariants checked after every step.

Each rule that applies is as likely as any other, but for those not yet taken. Hypothesis's state machines repeat one
rule for most of a walk, which suits thousands of cheap steps and not hundreds of dear ones.
"""

# Any of these picks an item of a list, whatever its length is by then.
PICKS = range(60)
EITHER = (False, True)
# So that a rule which seldom applies is still met, whatever rules are added beside it.
WEIGHT_OF_UNTAKEN = 10


def rule(when=lambda machine: True, **choices):
    """Marks a method as a step, and gives the values to choose from for each of its arguments."""

    def mark(method):
        method.applies, method.choices = when, choices
        return method

    return mark


def invariant(method):
    method.is_invariant = True
    return method


def rule_names(machine_class):
    return _marked(machine_class, "choices")


def check_invariants(machine):
    for name in _marked(type(machine), "is_invariant"):
        getattr(machine, name)()


def walk(machine, length, chance, earlier=()):
    """Returns the steps that it took, each as the call was written. A failure names them too.

    `earlier` has the steps of the walks before it.
    """
    rules = [getattr(machine, name) for name in rule_names(type(machine))]
    steps = []
    try:
        for _ in range(length):
            possible, taken = [each for each in rules if each.applies(machine)], rules_in([*earlier, *steps])
            weights = [1 if each.__name__ in taken else WEIGHT_OF_UNTAKEN for each in possible]
            [chosen] = chance.choices(possible, weights)
            arguments = {name: chance.choice(values) for name, values in chosen.choices.items()}
            written = ", ".join(f"{name}={value!r}" for name, value in arguments.items())
            steps.append(f"{chosen.__name__}({written})")
            chosen(**arguments)
            check_invariants(machine)
    except Exception as error:
        error.add_note("\n".join(["After these steps:", *steps]))
        raise
    return steps


def rules_in(steps):
    return {step.partition("(")[0] for step in steps}


def _marked(machine_class, mark):
    return [name for name in dir(machine_class) if hasattr(getattr(machine_class, name), mark)]
