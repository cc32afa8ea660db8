"""The prompt templates. A file of the same name in a project's `prompts/` replaces one."""

from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from cfgtui.store.errors import UserError
from cfgtui.store.folder.project import PROMPTS_FOLDER, Project
from cfgtui.store.folder.settings import EvaluationProtocol
from cfgtui.store.hashing import digest

if TYPE_CHECKING:
    import jinja2

_BUILT_IN_FOLDER = Path(__file__).parent
_CFG_BENCH_TEMPLATES = {"answer": "answer_cfg_bench", "judge_scores": "judge_scores_cfg_bench"}
"""The templates that the cfg-bench protocol uses in place of the default ones."""


@dataclass(frozen=True)
class Template:
    """A Jinja prompt template, and the file that it came from."""

    path: Path
    source: str

    def render(self, **values: object) -> str:
        """Fill in the template. Raise UserError, naming the file, if it is faulty."""
        import jinja2

        try:
            return _compile(self.source).render(values).strip()
        except jinja2.TemplateError as error:
            raise UserError(f"{self.path}: {error}.") from error


def load_template(
    project: Project, name: str, protocol: EvaluationProtocol = EvaluationProtocol.DEFAULT
) -> Template:
    """The project's own template of this name and protocol, or else the built-in one."""
    if protocol is EvaluationProtocol.CFG_BENCH:
        name = _CFG_BENCH_TEMPLATES.get(name, name)
    override = _override_path(project, name)
    path = override if override.is_file() else _BUILT_IN_FOLDER / override.name
    try:
        return Template(path, path.read_text(encoding="utf-8-sig"))
    except UnicodeDecodeError as error:
        raise UserError(f"{path} is not UTF-8 text. Save it as UTF-8.") from error


def with_guidance(template: Template, prompt: str, **guidance: object) -> str:
    """Put before a drafting prompt what the template `draft_guidance` makes of any guidance."""
    nothing = {"guidelines": "", "definition": "", "instruction": "", "rejected": "", "reasons": ()}
    return f"{template.render(**nothing | guidance)}\n\n{prompt}".lstrip()


def unused_override_notes(project: Project, name: str, protocol: EvaluationProtocol) -> list[str]:
    """Return a warning if the project has its own template, and the protocol passes it over."""
    override = _override_path(project, name)
    used = load_template(project, name, protocol).path
    if not override.is_file() or used.parent == override.parent:
        return []
    return [f"The {protocol} protocol does not use {override}. Its template is {used.name}."]


def template_file_names() -> list[str]:
    """The file names of the built-in templates, which are those that a project can replace."""
    return sorted(path.name for path in _BUILT_IN_FOLDER.glob("*.jinja"))


def template_sources(project: Project) -> dict[str, str]:
    """The text of every template that the project uses, by file name."""
    return {file: load_template(project, Path(file).stem).source for file in template_file_names()}


def answering_hash(
    project: Project, protocol: EvaluationProtocol = EvaluationProtocol.DEFAULT
) -> str:
    """A hash of the answering prompt, with which a run detects that the prompt has changed."""
    return digest(load_template(project, "answer", protocol).source)


def agent_hash(project: Project) -> str:
    """A hash of the agent's prompts, with which a run detects that they have changed."""
    names = ("agent_turn", "agent_look", "agent_locate")
    return digest(*(load_template(project, name).source for name in names))


def rubric_hash(project: Project) -> str:
    """A hash of the judge's prompts and gate. A model's judgments go stale when it changes."""
    protocol = project.settings.protocol
    templates = (load_template(project, name, protocol) for name in ("judge_scores", "judge_match"))
    return digest(*(template.source for template in templates), project.settings.gate_rule)


def _override_path(project: Project, name: str) -> Path:
    return project.folder / PROMPTS_FOLDER / f"{name}.jinja"


@lru_cache
def _compile(source: str) -> "jinja2.Template":
    import jinja2
    from jinja2.sandbox import SandboxedEnvironment

    # Templates are shared through the project, but run in the process that holds one user's keys.
    environment = SandboxedEnvironment(
        undefined=jinja2.StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    environment.filters["data"] = _escape_data
    return environment.from_string(source)


def _escape_data(text: str) -> str:
    """Keep text from closing the tag that marks it as data."""
    return text.replace("<", "&lt;")
