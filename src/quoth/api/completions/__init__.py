"""The OpenAI-style `/v1`: each knowledge base is a model, and each completion is a turn."""

from quoth.api.completions.routes import router

__all__ = ["router"]
