"""A transformers model in this process, on CUDA when there is one and else on the CPU."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import transformers

from cfgtui.engine.models.local.loading import load_config
from cfgtui.engine.models.local.own_code import own_code_error
from cfgtui.engine.models.local.template_variables import template_variables
from cfgtui.engine.models.local.threads import LocalModel
from cfgtui.store.errors import UserError, shorten_error
from cfgtui.store.folder.settings import ModelSpec


def load(spec: ModelSpec, halted: threading.Event) -> LocalModel:
    """Load the model, downloading it if need be."""
    transformers.logging.disable_progress_bar()
    with explain_load_errors(spec):
        return LocalModel(spec, halted)


def check(spec: ModelSpec) -> str:
    """Describe the model from its configuration, without loading its weights."""
    with explain_load_errors(spec):
        template_variables(spec)
        config = load_config(spec)
    return f"{spec.id} is a {config.model_type} model."


@contextmanager
def explain_load_errors(spec: ModelSpec) -> Iterator[None]:
    """Turn the errors of downloading or loading a model into a UserError."""
    try:
        yield
    except UserError:
        raise
    except Exception as error:
        if spec.trust_remote_code:  # A checkpoint's own code can raise anything.
            raise own_code_error(spec, error) from error
        if not isinstance(error, OSError | ValueError | RuntimeError | ImportError):
            raise
        if "trust_remote_code" in str(error):
            raise UserError(
                f"{spec.label} needs to run its own code. If you have read that code and trust "
                "it, give the command again with --trust-remote-code."
            ) from error
        raise UserError(
            f"{spec.label} could not be downloaded or loaded. Give the command again with the "
            "right name, or check the network and the device. "
            f"The cause: {shorten_error(error, 120)}"
        ) from error
