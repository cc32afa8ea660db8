"""Remember which advice a person has been given, so that they get each piece once."""

from cfgtui.tui.keys import keys_path


def is_first_time(advice: str) -> bool:
    """Note a piece of advice, and return whether it is new. If it cannot be noted, it is not."""
    path = keys_path().with_name("advice-given")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with path.open("a+", encoding="utf-8", errors="replace") as log:
            log.seek(0)
            if advice in log.read().splitlines():
                return False
            log.write(f"{advice}\n")
    except OSError:
        return False
    return True
