"""Every key of the app by its id, and a person's own choice of keys."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from textual.binding import Binding
from textual.keys import Keys, format_key

from cfgtui.store.errors import UserError


@dataclass(frozen=True)
class Key:
    keys: tuple[str, ...]
    does: str


def _section(name: str, **keys: tuple[str, str]) -> dict[str, Key]:
    return {f"{name}.{id}": Key(tuple(given.split()), does) for id, (given, does) in keys.items()}


DEFAULT_KEYS = {
    **_section(
        "item",
        approve=("a", "approve"),
        edit=("e", "edit"),
        reject=("x", "reject"),
        dispute=("D", "dispute, with a reason"),
        settle=("S", "settle a dispute"),
        gated=("c", "switch the question's gate"),
        new=("n", "add a question"),
        skip=("s", "skip"),
        comment=("C", "comment"),
        history=("h", "show the history"),
        restore=("r", "restore a filtered question"),
        span_start=("i", "start the evidence span here"),
        span_end=("o", "end the evidence span here"),
        span_clear=("I", "clear the evidence span"),
        copy=("y", "copy to the clipboard"),
        narrow=("/", "narrow by task, state, tag, person or text"),
        draft=("d", "draft or filter for this video"),
        next_video=("J", "next video"),
        previous_video=("K", "previous video"),
    ),
    **_section("pick", **{f"option_{n}": (str(n), f"choose option {n}") for n in range(1, 10)}),
    **_section("exam", answer=("enter e", "write your answer"), skip=("s", "skip")),
    **_section(
        "work",
        next=("j", "next question"),
        previous=("k", "previous question"),
        pane=("tab", "select the next pane"),
        pane_back=("shift+tab", "select the previous pane"),
        gate=("g", "mark the selected answer's gate"),
        undo=("u", "undo"),
    ),
    **_section(
        "review",
        score=("enter", "override the scores"),
        left=("1", "prefer the left answer"),
        right=("2", "prefer the right answer"),
        tie=("=", "call it a tie"),
        traces=("t", "show the agents' traces"),
        diff=("d", "mark the words that differ"),
        blind=("b", "switch blind mode"),
        flag=("!", "flag the question, for its annotators"),
        slice=("/", "choose a slice"),
        cost=("x", "choose the groups' cost"),
        report=("A", "read the whole audit"),
        pair=("p", "choose other runs"),
        sample=("c", "mark the blind sample, to calibrate the judge"),
    ),
    **_section("trace", unfold=("enter", "unfold or fold a composite tool")),
    **_section(
        "tools",
        next=("j", "next tool"),
        previous=("k", "previous tool"),
        switch=("enter", "enable or disable the tool"),
    ),
    **_section("sample", mark=("enter", "mark the answer"), skip=("s", "skip")),
    **_section(
        "dashboard",
        annotate=("a", "annotate"),
        verify=("v", "verify"),
        disputes=("D", "settle disputes"),
        review=("r", "review two runs"),
        take=("t", "take the benchmark yourself"),
        draft=("d", "draft or filter"),
        run=("n", "start a run"),
        judge=("j", "judge a run"),
        pair=("p", "choose the audit's runs"),
        report=("A", "read the whole audit"),
        tools=("T", "see the agents' tools"),
        export=("x", "export"),
        start=("s", "start the engine, with paused and failed jobs"),
        pause=("P", "pause your jobs"),
        cancel=("C", "cancel your jobs"),
        logs=("L", "read the engine's log"),
        stop=("S", "stop the engine"),
    ),
    **_section(
        "video",
        play=("space", "play or pause"),
        next=("right .", "one frame on"),
        previous=("left ,", "one frame back"),
        next_ten=("shift+right >", "ten frames on"),
        previous_ten=("shift+left <", "ten frames back"),
        first=("home", "first frame"),
        last=("end", "last frame"),
        go_to=(":", "go to a frame or a time"),
        faster=("]", "faster"),
        slower=("[", "slower"),
        loop=("l", "loop the evidence span"),
        zoom_in=("z", "zoom in"),
        zoom_out=("Z", "zoom out"),
        pan_left=("( ctrl+left", "pan left"),
        pan_right=(") ctrl+right", "pan right"),
        pan_up=("{ ctrl+up", "pan up"),
        pan_down=("} ctrl+down", "pan down"),
        fill=("f", "fill the screen"),
        filmstrip=("F", "show the frames that a model saw"),
        renderer=("R", "draw with kitty, sixel or blocks"),
        mpv=("m", "open in mpv"),
        browser=("w", "open in a browser"),
    ),
    **_section(
        "form",
        save=("ctrl+s", "save"),
        done=("enter", "save a short form"),
        leave=("escape", "leave, keeping the text"),
        discard=("ctrl+r", "discard the text"),
        editor=("ctrl+e", "edit the field in $EDITOR"),
        next_frame=("pagedown", "one frame on"),
        previous_frame=("pageup", "one frame back"),
    ),
    **_section("history", restore=("r enter", "restore the selected revision")),
    **_section(
        "app",
        down=("down", "scroll on"),
        up=("up", "scroll back"),
        back=("escape", "go back"),
        help=("?", "help"),
        palette=("ctrl+p", "command palette"),
        quit=("q", "quit"),
    ),
}
# The sections that are in force together, and so cannot share a key.
_TOGETHER = (
    ("item", "pick", "work", "video", "app"),
    ("exam", "pick", "work", "video", "app"),
    ("review", "work", "video", "app"),
    ("trace", "work", "video", "app"),
    ("sample", "work", "video", "app"),
    ("tools", "app"),
    ("dashboard", "app"),
    ("history", "work", "app"),
    ("form",),
)
_NAMED = {key.value for key in Keys} | {"space"}
_SHORT = {"escape": "esc", "pagedown": "pgdn", "pageup": "pgup", "enter": "enter"}

_chosen: dict[str, tuple[str, ...]] = {}


def keys_path() -> Path:
    home = os.environ.get("XDG_CONFIG_HOME") or Path.home() / ".config"
    return Path(home, "cfgtui", "keys.toml")


def load() -> dict[str, str]:
    """Read the person's keys, and return them as Textual's keymap."""
    path = keys_path()
    try:
        found = tomllib.loads(path.read_text(encoding="utf-8-sig")) if path.exists() else {}
        chosen = _checked(found)
    except ValueError as error:
        raise UserError(f"{path}: {error}. `cfgtui keys --defaults` lists the ids.") from error
    _chosen.clear()
    _chosen.update(chosen)
    return {id: _for_textual(keys) for id, keys in chosen.items()}


def keys_of(id: str) -> tuple[str, ...]:
    return _chosen.get(id) or DEFAULT_KEYS[id].keys


def key_label(id: str, *, every: bool = False) -> str:
    """The key as the screens name it."""
    names = (_display(key) for key in keys_of(id)[: None if every else 1])
    return " ".join(names)


def bind(id: str, action: str, footer: str = "", *, priority: bool = False) -> Binding:
    """With `footer`, the key line shows it under that word."""
    keys = _for_textual(DEFAULT_KEYS[id].keys)
    return Binding(
        keys, action, footer or DEFAULT_KEYS[id].does, bool(footer), priority=priority, id=id
    )


def _for_textual(keys: tuple[str, ...]) -> str:
    return ",".join("comma" if key == "," else key for key in keys)


def _display(key: str) -> str:
    *modifiers, name = key.split("+") if len(key) > 1 else [key]
    return "+".join([*modifiers, _SHORT.get(name) or format_key(name)])


def _checked(found: Mapping[str, object]) -> dict[str, tuple[str, ...]]:
    flat: dict[str, object] = {}
    for name, value in found.items():
        inner = value.items() if isinstance(value, dict) else None
        flat |= {name: value} if inner is None else {f"{name}.{id}": keys for id, keys in inner}
    chosen = {id: _keys_in(id, value) for id, value in flat.items()}
    for sections in _TOGETHER:
        taken: dict[str, str] = {}
        for id in (id for id in DEFAULT_KEYS if id.partition(".")[0] in sections):
            for key in chosen.get(id, DEFAULT_KEYS[id].keys):
                if taken.setdefault(key, id) != id:
                    raise ValueError(f"{key!r} is the key of both {taken[key]} and {id}")
    return chosen


def _keys_in(id: str, value: object) -> tuple[str, ...]:
    if id not in DEFAULT_KEYS:
        raise ValueError(f"there is no key with the id {id!r}")
    given = value if isinstance(value, list) and value else [value]
    keys = tuple("space" if key == " " else key for key in given)
    for key in keys:
        if not isinstance(key, str) or not (len(key) == 1 or key in _NAMED):
            raise ValueError(f'{id}: {key!r} is not a key, such as "y", "f2" or "ctrl+y"')
        in_forms = id.startswith("form.") or id == "app.palette"
        if in_forms and (len(key) == 1 or key == "space"):
            raise ValueError(f"{id}: {key!r} could then not be typed into a form")
    return tuple(map(str, keys))
