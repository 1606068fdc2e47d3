"""Models' list prices, from the data that comes inside `genai-prices`. Nothing is fetched."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

CACHE_WRITE = 1.25  # times the price of input, at Anthropic and OpenAI alike


@dataclass(frozen=True)
class ListedPrices:
    """Dollars a million tokens, of the `model` that the list took a name for, as `seller` sells it."""

    seller: str
    model: str
    input_price: float
    output_price: float
    cache_read_price: float


@lru_cache(maxsize=256)
def listed_prices(model: str, base_url: str, seller: str = "") -> ListedPrices | None:
    """At an address that the list does not know, such as a gateway's, they are the `seller`'s or the maker's.

    Where long prompts cost more, they are those of short ones.
    """
    import genai_prices  # on first use: its data takes a quarter of a second to load

    places: list[dict[str, Any]] = [{"provider_api_url": base_url}, {"provider_id": seller or None}]
    for place in places:
        try:
            found = genai_prices.calc_price(genai_prices.Usage(), model, **place)
        except LookupError:
            continue
        sent, written, cached = (
            _base(getattr(found.model_price, f"{use}_mtok", None))
            for use in ("input", "output", "cache_read")
        )
        if sent is not None and written is not None:
            return ListedPrices(
                found.provider.name, found.model.id, sent, written, sent if cached is None else cached
            )
    return None


def _base(price: Any) -> float | None:
    return None if price is None else float(getattr(price, "base", price))
