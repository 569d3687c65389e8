"""The OpenAI-style `/v1`: each knowledge base is a model, and each completion is a turn."""

from quoth.interfaces.api.completions.routes import router

__all__ = ["router"]
