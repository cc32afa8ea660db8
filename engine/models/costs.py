"""What a reply costs in money, and what a prompt is likely to take in tokens."""

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.folder.settings import ModelSpec

_CHARACTERS_PER_TOKEN = 4
_PIXELS_PER_TOKEN = 28 * 28


def make_usage(
    spec: ModelSpec,
    input_tokens: int | None,
    output_tokens: int | None,
    seconds: float,
    peak_memory_mb: float | None = None,
) -> Usage:
    """Record what one reply took. Its cost is by the hour if the model is priced that way."""
    tokens = None
    usd = None
    if input_tokens is not None and output_tokens is not None:
        tokens = input_tokens + output_tokens
        usd = price(spec, input_tokens, output_tokens)
    if spec.usd_per_hour is not None:
        usd = spec.usd_per_hour * seconds / 3600
    return Usage(
        tokens=tokens,
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cost_usd=usd,
        seconds=seconds,
        peak_memory_mb=peak_memory_mb,
    )


def price(spec: ModelSpec, input_tokens: int, output_tokens: int) -> float | None:
    """The dollars for one request, from the model's settings or a known provider's price list.

    None means that no price is known. Discounts for cached input are left out, since it is chance
    which question pays for the video.
    """
    if spec.usd_per_million_tokens:
        input_price, output_price = spec.usd_per_million_tokens
        return (input_tokens * input_price + output_tokens * output_price) / 1e6
    if spec.backend != "openai" or spec.base_url is None:
        return None
    import genai_prices

    tokens = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens)
    try:
        estimate = genai_prices.calc_price(tokens, spec.id, provider_api_url=spec.base_url)
    except LookupError:
        return None
    return float(estimate.total_price)


def is_priced(spec: ModelSpec) -> bool:
    """Whether the cost of the model's replies can be worked out."""
    return spec.usd_per_hour is not None or price(spec, 1, 1) is not None


def estimate_input_tokens(prompt: Prompt, frames: Frames | None) -> int:
    """A rough count of a prompt's input tokens, as tokenizers and vision encoders differ."""
    pixels = sum(picture.width * picture.height for picture in frames.pictures) if frames else 0
    return estimate_text_tokens(prompt.text) + round(pixels / _PIXELS_PER_TOKEN)


def estimate_text_tokens(text: str) -> int:
    """A rough count of the tokens in a text."""
    return round(len(text) / _CHARACTERS_PER_TOKEN)
