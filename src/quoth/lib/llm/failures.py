"""What a server's refusal means. Its own words stay out of the message: they can quote the key or the prompt."""

import json
import math
import re
import time
from collections.abc import Collection, Mapping
from email.utils import parsedate_to_datetime
from typing import Any

from quoth.base.errors import Unavailable

MAX_WORDS_LENGTH = 400

_EXPLANATIONS = {
    "model_unreachable": ("The model's server cannot be reached.", "Check that it runs, and its --base-url."),
    "model_timeout": ("The model did not reply in time.", "Try again, or raise QUOTH_MODEL_TIMEOUT_SECONDS."),
    "model_overloaded": ("The model's server is failing or overloaded.", "Try again later."),
    "model_rate_limited": ("The model's provider is limiting requests.", "Try again later."),
    "model_key_rejected": (
        "The model's server rejected the key.",
        "Check the variable named by --key-env, or the stored key.",
    ),
    "model_out_of_credit": ("The account with the model's provider is out of credit.", "Top it up."),
    "spending_cap": (
        "The account with the model's provider has reached its spending limit.",
        "Raise the limit in the provider's console, or wait until it is reset.",
    ),
    "firewall": (
        "The provider's network rules keep this machine from the model.",
        "Allow its address under the Azure resource's Networking, or use the private endpoint.",
    ),
    "model_sign_in_failed": (
        "Quoth could not sign in to the model's cloud.",
        "Give the process that answers credentials for it. `quoth model test NAME` says what is missing.",
    ),
    "sign_in_rejected": (
        "The model's cloud does not let this identity use the model.",
        "Give the identity a role that may call it, and check that the model is enabled there.",
    ),
    "model_cut_off": (
        "The model's reply was cut off at its output limit.",
        "Choose a lower reasoning level, or raise the limit with `quoth model set NAME --max-output-tokens`.",
    ),
    "incomplete": (
        "The provider ended the model's reply before it was complete.",
        "Ask a narrower question, or choose a lower reasoning level.",
    ),
    "model_declined": ("The model declined to answer.", "Reword the question, or choose another model."),
    "content_filter": (
        "The provider's content filter blocked the question, a passage or the reply.",
        "Reword the question, choose other sources, or change the filter with the provider.",
    ),
    "model_not_found": ("The server has no such model or address.", "Check --model-id and --base-url."),
    "model_refused": (
        "The model's server refused the request.",
        "Check --profile and --reasoning; a model without tool calling needs --answerer quick.",
    ),
    "model_interrupted": ("The model's reply broke off.", "Try again."),
    "context_overflow": (
        "The request was too long for the model.",
        "Give its true window with `quoth model set NAME --context-window`.",
    ),
    "network_settings_invalid": (
        "The proxy or the certificates named in the environment cannot be used.",
        "Check HTTPS_PROXY, ALL_PROXY and SSL_CERT_FILE; a SOCKS proxy needs the socksio package.",
    ),
    "model_reply_too_large": (
        "The model's reply was over 8 MB, or its stream over 64 MB.",
        "Check that --base-url is a model server.",
    ),
}
_EXPLANATIONS["no_streaming"] = _EXPLANATIONS["model_refused"]
# Causes that share a code with others.
_CODES = {
    "no_streaming": "model_refused",
    "spending_cap": "model_out_of_credit",
    "content_filter": "model_declined",
    "incomplete": "model_cut_off",
    "firewall": "model_access_denied",
    "sign_in_rejected": "model_access_denied",
}
_TRANSIENT = frozenset({"model_timeout", "model_overloaded", "model_rate_limited", "model_interrupted"})

_OVERFLOW = re.compile(
    r"context_length_exceeded|exceed_context_size|ContextWindowExceeded|context length|context window"
    r"|prompt is too long|exceeds the maximum number of tokens|too large to process|maximum input length",
    re.IGNORECASE,
)
_OUT_OF_MONEY = re.compile(
    r"insufficient_quota|credit_balance_exhausted|budget_exceeded"
    r'|credit balance|"quotaId": "[^"]*PerDay'
)
_SPENDING_CAP = re.compile(
    r"spend_limit_(exceeded|reached)|reached your specified (workspace )?API usage limits"
)
_FILTERED = re.compile(
    r'"content_filter"|ResponsibleAIPolicyViolation|content_policy_violation|content filtering policy'
    # OpenRouter's 403, which would pass for a wrong key.
    r'|"flagged_input"|requires moderation'
)
_FIREWALL = re.compile(r"Virtual Network/Firewall|Public access is disabled|approved private endpoint")
# Mistral and Databricks refuse `stream_options`, and OpenAI streams some models only to verified accounts.
_NO_STREAMING = re.compile(r"\bstream(ing|_options)?\b|include_usage", re.IGNORECASE)
# For an error inside a 200, which has a name but no status.
_IMPLIED_STATUSES = {
    429: re.compile(r"rate_limit"),
    400: re.compile(
        rf"invalid_prompt|invalid_request|_policy|data_residency|{_OVERFLOW.pattern}", re.IGNORECASE
    ),
}


class ModelFailure(Unavailable):
    def __init__(
        self, cause: str, *, retry_after: float | None = None, answered: bool = True, said: str = ""
    ) -> None:
        super().__init__(*_EXPLANATIONS[cause], code=_CODES.get(cause, cause))
        self.cause = cause
        # The server's own words. They can quote the prompt, so only a test of the model shows them.
        self.said = said
        self.retry_after = retry_after
        # False when the request may have been received and charged for, but no reply came.
        self.answered = answered

    @property
    def is_transient(self) -> bool:
        return self.code in _TRANSIENT


def find_failure(
    status: int, headers: Mapping[str, str], body: Any, secrets: Collection[str] = ()
) -> ModelFailure | None:
    """Classify a response by its status and, since some errors come with a 200, by its body."""
    if isinstance(body, list) and body:
        body = body[0]
    error = _error_in(body)
    if status < 300 and error is None:
        return None
    detail = json.dumps(body if error is None else error)
    if status < 300:
        code = error.get("code") if isinstance(error, dict) else None
        implied = next((status for status, names in _IMPLIED_STATUSES.items() if names.search(detail)), 502)
        status = code if type(code) is int and code >= 400 else implied
    retry_after = _retry_after(headers, detail)
    said = _words(body if error is None else error, secrets)
    return ModelFailure(_meaning(status, detail, retry_after is not None), retry_after=retry_after, said=said)


def _words(error: Any, secrets: Collection[str]) -> str:
    """An error's message as one short, printable line."""
    message = error.get("message") or error if isinstance(error, dict) else error
    if not message:
        return ""
    text = message if isinstance(message, str) else json.dumps(message, ensure_ascii=False)
    for secret in secrets:
        text = text.replace(secret, "[key]").replace(json.dumps(secret)[1:-1], "[key]")
    return one_line(text)


def one_line(text: str) -> str:
    return " ".join("".join(c if c.isprintable() else " " for c in text[:MAX_WORDS_LENGTH]).split())


def _error_in(body: Any) -> Any:
    if not isinstance(body, dict):
        return None
    if body.get("stop_reason") == "model_context_window_exceeded":
        return {"code": "context_length_exceeded"}
    choices = body.get("choices")
    for choice in choices if isinstance(choices, list) else ():
        if isinstance(choice, dict) and choice.get("finish_reason") == "error":
            return choice.get("error") or body.get("error") or {}
    return body.get("error") or None


def _meaning(status: int, detail: str, told_to_retry: bool) -> str:
    if _SPENDING_CAP.search(detail):
        return "spending_cap"
    if _FILTERED.search(detail):
        return "content_filter"
    if status == 403 and _FIREWALL.search(detail):
        return "firewall"
    if _OUT_OF_MONEY.search(detail) or (status == 402 and not told_to_retry):
        return "model_out_of_credit"
    if status in (402, 429):
        return "model_rate_limited"
    if status == 413 or _OVERFLOW.search(detail):
        return "context_overflow"
    if status in (401, 403) or re.search("API_KEY_INVALID|API key not valid|valid API key", detail):
        return "model_key_rejected"
    if (status in (400, 422, 501) and _NO_STREAMING.search(detail)) or "tools with stream" in detail:
        return "no_streaming"
    if status in (408, 504):
        return "model_timeout"
    if status >= 500 and status != 501:
        return "model_overloaded"
    return "model_not_found" if status in (404, 405) or status < 400 else "model_refused"


def _retry_after(headers: Mapping[str, str], detail: str) -> float | None:
    try:
        if milliseconds := headers.get("retry-after-ms"):
            seconds = float(milliseconds) / 1000
        elif value := headers.get("retry-after"):
            seconds = parsedate_to_datetime(value).timestamp() - time.time() if ":" in value else float(value)
        elif delay := re.search(r'"retryDelay": "([\d.]+)s"', detail):
            seconds = float(delay[1])
        else:
            return None
    except (ValueError, OverflowError):
        return None
    return max(0, seconds) if math.isfinite(seconds) else None
