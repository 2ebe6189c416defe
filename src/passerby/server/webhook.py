"""Posting each event to an address, in order, from a thread of its own."""

import json
import threading
import time
from collections import deque
from urllib.parse import unquote, urlsplit

import urllib3

from passerby import __version__
from passerby.progress import note
from passerby.server.config import WebhookConfig
from passerby.server.recorder import News
from passerby.server.trouble import Trouble

MOST_WAITING = 10_000
TIMEOUT = 10.0
FIRST_WAIT, LONGEST_WAIT = 0.5, 30.0
# An event that the receiver itself turns down is given up at last, so that it does not block those behind it.
MOST_REFUSALS, MOST_FAILURES = 3, 20
BUSY_STATUSES = (408, 429, 502, 503, 504)
CLOSING_SECONDS = 2.0


class Webhook:
    def __init__(self, config: WebhookConfig) -> None:
        self.trouble = Trouble("The webhook", "it answers again")
        self._url, self._headers = (
            config.url,
            {"Content-Type": "application/json", "User-Agent": f"passerby/{__version__}"},
        )
        if (parts := urlsplit(config.url)).username:
            login = f"{unquote(parts.username)}:{unquote(parts.password or '')}"
            self._headers |= urllib3.make_headers(basic_auth=login.encode().decode("latin-1"))
        self._headers |= config.headers
        self._pool = urllib3.PoolManager(retries=False, timeout=TIMEOUT, ca_certs=config.ca_file)
        self._waiting: deque[News] = deque(maxlen=MOST_WAITING)
        self._changed, self._closing = threading.Condition(), threading.Event()
        self._lost = 0
        self.thread = threading.Thread(target=self._keep_posting, name="webhook", daemon=True)
        self.thread.start()

    def tell(self, news: News) -> None:
        with self._changed:
            self._lost += len(self._waiting) == MOST_WAITING
            self._waiting.append(news)
            self._changed.notify()

    def close(self) -> None:
        with self._changed:
            self._closing.set()
            self._changed.notify()
        self.thread.join(CLOSING_SECONDS)
        if unsent := self._lost + len(self._waiting) + self.thread.is_alive():
            note(f"The webhook: {unsent} events were not delivered")

    def _keep_posting(self) -> None:
        while True:
            with self._changed:
                self._changed.wait_for(lambda: self._waiting or self._closing.is_set())
                if not self._waiting:
                    return self._pool.clear()
                news = self._waiting.popleft()
            if not self._deliver(json.dumps(news).encode()):
                self._lost += 1

    def _deliver(self, body: bytes) -> bool:
        wait, answers = FIRST_WAIT, 0
        while not 200 <= (status := self._post(body)) < 300:
            answers += status not in (0, *BUSY_STATUSES)
            if answers >= (MOST_REFUSALS if status < 500 else MOST_FAILURES):
                note(f"The webhook: gave up on an event, after {answers} answers with status {status}")
                return False
            time.sleep(wait)
            wait = min(2 * wait, LONGEST_WAIT)
        self.trouble.clear()
        return True

    def _post(self, body: bytes) -> int:
        """The answer's status, or 0 if there is none. Redirections are not followed."""
        try:
            answer = self._pool.request(
                "POST", self._url, body=body, headers=self._headers, redirect=False, preload_content=False
            )
        except (urllib3.exceptions.HTTPError, OSError) as error:  # its text holds the address, which is often a secret
            is_tls = isinstance(error, urllib3.exceptions.SSLError)
            self.trouble.report("no secure connection" if is_tls else "it does not answer, and is being retried")
            return 0
        answer.close()  # unread, since it could be endless
        answer.release_conn()
        if not 200 <= answer.status < 300:
            self.trouble.report(f"it answers with status {answer.status}")
        return answer.status
