"""What the mocks of Drive and Notion share: the address at which they stand in, and their faults."""

import json
import secrets

from tests.support.hosts.mock import Refusal, Served


class StandIn(Served):
    """A subclass has `answer(request)`, `throttling(seconds)` and `error_body(refusal)`."""

    def __init__(self):
        super().__init__()
        self.url += "/stand-in"
        self.token = secrets.token_hex(20)
        self.page_size = 1000
        # The ids whose content was asked for.
        self.fetched = []
        # For each request: its path and the reply's status.
        self.requests = []
        # Called with each Request. It may raise a Refusal.
        self.on_request = lambda request: None
        self.is_expired = self.is_cut_short = False
        self._throttles = []

    def throttle(self, times=1, seconds=0):
        self._throttles += [seconds] * times

    def expire_token(self):
        self.is_expired = True

    def renew_token(self):
        self.is_expired = False

    def cut_listing_short(self, is_cut=True):
        self.is_cut_short = is_cut

    def serve(self, request, target):
        request.path = request.path.removeprefix("/stand-in")
        try:
            self.on_request(request)
            if self._throttles:
                raise self.throttling(self._throttles.pop(0))
            status, headers, reply = 200, {}, self.answer(request)
        except Refusal as refusal:
            status, headers, reply = refusal.status, refusal.headers, self.error_body(refusal)
        self.requests.append((request.path, status))
        return status, headers, reply if isinstance(reply, bytes) else json.dumps(reply).encode()

    def part(self, items, cursor, size):
        """One reply's share of a listing, and the cursor of the next."""
        start = int(cursor.removeprefix("after+")) if cursor else 0
        end = start + min(int(size), self.page_size)
        return items[start:end], f"after+{end}" if end < len(items) else None
