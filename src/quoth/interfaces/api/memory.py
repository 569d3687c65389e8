"""One's own memories, and the context snapshot for outside agents."""

from quoth.interfaces.api.dependencies import WORKSPACE
from quoth.interfaces.api.routing import Router
from quoth.service import memory

router = Router(prefix=WORKSPACE, tags=["memory"])

router.serve("GET /memories", memory.list_memories)
router.serve("POST /memories", memory.add_memory, status_code=201)
router.serve("POST /memories/{memory_id}/corrections", memory.correct_memory, status_code=201)
router.serve("DELETE /memories/{memory_id}/conflicts", memory.keep_both_memories, status_code=204)
router.serve("DELETE /memories/{memory_id}", memory.forget_memory, status_code=204)
router.serve("POST /context", memory.build_context)
