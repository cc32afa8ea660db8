"""What a reply costs in money, and what a prompt is likely to take in tokens."""

from cfgtui.engine.models.interface import Prompt
from cfgtui.engine.video.sampling import Frames
from cfgtui.store.evaluation.answers import Usage
from cfgtui.store.folder.settings import ModelSpec

_CHARACTERS_A_TOKEN = 4
_PIXELS_A_TOKEN = 28 * 28


def make_usage(
    spec: ModelSpec,
    read: int | None,
    written: int | None,
    seconds: float,
    peak_memory_mb: float | None = None,
) -> Usage:
    known = read is not None and written is not None
    usd = price(spec, read or 0, written or 0) if known else None
    if spec.usd_per_hour is not None:
        usd = spec.usd_per_hour * seconds / 3600
    return Usage(
        tokens=(read or 0) + (written or 0) if known else None,
        input_tokens=read,
        output_tokens=written,
        cost_usd=usd,
        seconds=seconds,
        peak_memory_mb=peak_memory_mb,
    )


def price(spec: ModelSpec, read: int, written: int) -> float | None:
    """Without a cache's discount, since it is chance which question pays for the video."""
    if prices := spec.usd_per_million_tokens:
        return (read * prices[0] + written * prices[1]) / 1e6
    if spec.backend != "openai" or spec.base_url is None:
        return None
    import genai_prices

    tokens = genai_prices.Usage(input_tokens=read, output_tokens=written)
    try:
        found = genai_prices.calc_price(tokens, spec.id, provider_api_url=spec.base_url)
    except LookupError:
        return None
    return float(found.total_price)


def is_priced(spec: ModelSpec) -> bool:
    return spec.usd_per_hour is not None or price(spec, 1, 1) is not None


def estimate_input_tokens(prompt: Prompt, frames: Frames | None) -> int:
    """A rough count of what the model will read. Tokenizers and vision encoders differ."""
    pixels = sum(picture.width * picture.height for picture in frames.pictures) if frames else 0
    return round(len(prompt.text) / _CHARACTERS_A_TOKEN + pixels / _PIXELS_A_TOKEN)
