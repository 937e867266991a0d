"""What is known about a model, from its host and from its name."""

import datetime
import re
from collections.abc import Mapping
from typing import Any, Literal, NamedTuple

Family = Literal["claude", "openai", "gemini", "other"]
UNDATED = datetime.date(1970, 1, 1)

_NAMES: dict[Family, str] = {
    "claude": r"(?:^|[.-])claude[-\d]",
    "openai": r"^(?:gpt-|o\d|codex)",
    "gemini": "^gemini-",
}
_PROVIDERS: dict[str, Family] = {
    "anthropic": "claude",
    "openai": "openai",
    "google": "gemini",
    "google-vertex": "gemini",
}


class Model(NamedTuple):
    """One model of one provider, in the same form for both hosts."""

    name: str  # `provider/id`
    api_id: str  # what the provider calls it
    package: str = ""  # the client library that speaks to the provider
    reasons: bool = False
    takes_temperature: bool | None = None
    output: int = 0  # the most tokens of one answer; 0 if unknown
    variants: Mapping[str, Mapping[str, Any]] = {}  # the request options behind each variant
    options: Mapping[str, Any] = {}  # set on the model itself
    line: str = ""  # the product line, such as `claude-haiku`, which the catalog calls a family
    released: datetime.date = UNDATED
    price: float = 0  # dollars for a million input tokens, which make up most of an agent's bill; 0 if unknown
    context: int = 0
    runs_agents: bool = False  # whether it is generally available, calls tools and answers in text alone
    sees_images: bool = False
    region: str = ""  # the cloud region that the user's requests go to

    @property
    def provider(self) -> str:
        return self.name.partition("/")[0]

    @property
    def family(self) -> Family:
        """The model's family. Its name counts before its provider, since Vertex also serves Claude."""
        named = (family for family, regex in _NAMES.items() if re.search(regex, self._short))
        return next(named, _PROVIDERS.get(self.provider.lower(), "other"))

    @property
    def maker(self) -> str:
        """A label that all models of one maker share."""
        if self.family != "other":
            return self.family
        return re.split(r"[^a-z]", self.line.lower() or self._short)[0]

    @property
    def geography(self) -> str:
        """Where Bedrock may serve the model, such as `eu` or `global`. It is empty for any other kind of id."""
        found = re.match(r"([a-z-]+)\.[a-z]+\.[a-z]", self.api_id)
        return found[1] if found else ""

    @property
    def claude_version(self) -> tuple[int, int] | None:
        found = re.search(r"claude-?(?:[a-z]+-)?(\d{1,2})(?!\d)(?:[.-](\d{1,2})(?!\d))?", self._short)
        return (int(found[1]), int(found[2] or 0)) if found else None

    @property
    def can_reason(self) -> bool:
        """Whether the model can reason. Its name is checked too, as a host can be wrong about a user-defined model."""
        if self.family == "claude":
            return self.reasons and (self.claude_version or (4, 0)) >= (3, 7)
        return self.reasons and not re.match(r"gpt-[34]|gpt-.*-chat", self._short)

    @property
    def _short(self) -> str:
        return self.api_id.rpartition("/")[2].lower()
