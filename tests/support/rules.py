"""Every rule that a model's reply can break, by code."""

from quoth.answers.answering import addresses, validation

REQUIREMENTS = validation.RULES | addresses.RULES
for offered in validation.model_tools().values():
    REQUIREMENTS |= offered.tool.rules
