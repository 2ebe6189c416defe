"""A fault that may last for days, and is logged only when it begins, changes and ends."""

from passerby.progress import inform, note


class Trouble:
    """text: what is wrong now, or None. It is shown on the page, so it must hold no address."""

    def __init__(self, subject: str, relief: str = "it works again") -> None:
        self._subject, self._relief = subject, relief
        self.text: str | None = None

    def report(self, reason: str) -> None:
        if (text := f"{self._subject}: {reason}") != self.text:
            self.text = text
            note(text)

    def clear(self) -> None:
        if self.text:
            self.text = None
            inform(f"{self._subject}: {self._relief}")
