"""What a person can ask with, and which models may see a knowledge base's text."""

from typing import Annotated

from fastapi import Depends, Request

from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service import models


async def _has_worker(request: Request) -> bool:
    return bool(request.app.state.worker.is_running)


router = Router(prefix=WORKSPACE, tags=["models"])

router.serve(
    "GET /qa-policy", models.get_qa_policy, supplied={"has_worker": Annotated[bool, Depends(_has_worker)]}
)
router.serve("GET /knowledge-bases/{knowledge_base_id}/model-limit", models.get_model_limit)
router.serve("PUT /knowledge-bases/{knowledge_base_id}/model-limit", models.set_model_limit)
router.serve("GET /turns/{turn_id}/debug-output", models.get_debug_output)
