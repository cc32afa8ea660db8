"""The one video that a sitting holds."""

import time

from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.review import claims
from cfgtui.store.review.claims import Claim

_RENEWALS_A_LEASE = 20  # so that a keystroke is seldom a write


def describe_claim(claim: Claim) -> str:
    until = time.strftime("%H:%M %Z", time.localtime(claim.until))
    return f"{claim.person} holds {claim.video} until {until}"


class VideoClaim:
    def __init__(self, db: Database, person: str, seconds: float) -> None:
        self._db = db
        self._person = person
        self._seconds = seconds
        self._video_id: int | None = None

    def take(self, video_id: int) -> bool:
        """Claim a video in place of the last one, or renew the claim. Say if that was possible."""
        db, claim = self._db, claims.of_video(self._db, video_id)
        if claim and claim.person != self._person:
            return False
        age = self._seconds - (claim.until - time.time()) if claim else self._seconds
        if video_id == self._video_id and age < self._seconds / _RENEWALS_A_LEASE:
            return True
        with db.write():
            if not claims.acquire(db, video_id, self._person, self._seconds):
                return False
            if self._video_id not in (None, video_id):
                self.release()
        self._video_id = video_id
        return True

    def require(self, video_id: int) -> None:
        while not self.take(video_id):
            if claim := claims.of_video(self._db, video_id):
                raise UserError(f"{describe_claim(claim)}. Wait, or free it with `cfgtui release`.")

    def renew(self) -> None:
        if self._video_id is not None and not self.take(self._video_id):
            self._video_id = None

    def release(self) -> None:
        if self._video_id is not None:
            claims.release(self._db, self._video_id, self._person)
            self._video_id = None
