"""How fast a job went through its rows, for its receipt."""

from dataclasses import dataclass

from selgap.files import Json


@dataclass
class Pace:
    """`waited` is the part of the `seconds` in which the next batch was not ready."""

    rows: int = 0
    seconds: float = 0
    waited: float = 0
    batches: int = 0

    def count(self, rows: int, seconds: float, waited: float) -> None:
        if self.batches == 1:  # the first batch also pays for starting the device
            self.rows, self.seconds, self.waited = 0, 0, 0
        self.rows, self.batches = self.rows + rows, self.batches + 1
        self.seconds, self.waited = self.seconds + seconds, self.waited + waited

    def facts(self) -> Json:
        if not self.seconds:
            return {}
        return {"rows_per_second": self.rows / self.seconds, "waiting": self.waited / self.seconds}
