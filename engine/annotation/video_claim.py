"""A session's claim on one video, which keeps other people from working on it."""

import time

from cfgtui.store.database.connection import Database
from cfgtui.store.errors import UserError
from cfgtui.store.review import claims
from cfgtui.store.review.claims import Claim

_MAX_RENEWALS_PER_LEASE = 20  # Every keystroke asks for a renewal, and few should cost a write.


def describe_claim(claim: Claim) -> str:
    """Say who has claimed which video, and until when."""
    until = time.strftime("%H:%M %Z", time.localtime(claim.until))
    return f"{claim.person} has claimed {claim.video} until {until}"


class VideoClaim:
    """One person's claim on at most one video, which runs out unless it is renewed."""

    def __init__(self, db: Database, person: str, lease_seconds: float) -> None:
        self._db = db
        self._person = person
        self._lease_seconds = lease_seconds
        self._video_id: int | None = None

    def acquire(self, video_id: int) -> bool:
        """Claim a video in place of the last one, or renew the claim. Return whether it worked."""
        claim = claims.of_video(self._db, video_id)
        if claim and claim.person != self._person:
            return False
        if claim and video_id == self._video_id and self._is_recent(claim):
            return True
        with self._db.write():
            if not claims.acquire(self._db, video_id, self._person, self._lease_seconds):
                return False
            if self._video_id != video_id:
                self.release()
        self._video_id = video_id
        return True

    def require(self, video_id: int) -> None:
        """Claim a video, or raise a `UserError` that says who has it."""
        # The other claim can end between the two reads, and then the video is tried again.
        while not self.acquire(video_id):
            if claim := claims.of_video(self._db, video_id):
                raise UserError(f"{describe_claim(claim)}. Wait, or free it with `cfgtui unclaim`.")

    def renew(self) -> None:
        """Extend the claim, or forget it if it ran out and someone else has taken the video."""
        if self._video_id is not None and not self.acquire(self._video_id):
            self._video_id = None

    def release(self) -> None:
        """Free the claimed video, if there is one."""
        if self._video_id is not None:
            claims.release(self._db, self._video_id, self._person)
            self._video_id = None

    def _is_recent(self, claim: Claim) -> bool:
        age = self._lease_seconds - (claim.until - time.time())
        return age < self._lease_seconds / _MAX_RENEWALS_PER_LEASE
