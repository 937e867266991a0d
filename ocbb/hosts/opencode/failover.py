"""Implements `model_fallback`, which chooses another model when an agent's own is missing or fails during a turn."""

import re
import time
from collections.abc import Mapping
from typing import NamedTuple

from ocbb.config.types import Fallback
from ocbb.core.host import Caller
from ocbb.errors import OcbbError
from ocbb.hosts.opencode.api import PluginApi
from ocbb.hosts.opencode.models import chains, lineup
from ocbb.hosts.opencode.models.model import Model
from ocbb.hosts.opencode.workflow import Workflow

MAX_SWITCHES = 3  # for one request of the user's
COOLDOWN_SECONDS = 300


class ModelFailure(NamedTuple):
    """A failure that another model could get past."""

    words: str
    whole_provider: bool = False


BROKE_OFF = ModelFailure("broke off")
_REFUSED = ModelFailure("refused the credentials", whole_provider=True)
_UNKNOWN = ModelFailure("is not available")
_BY_STATUS = {
    0: ModelFailure("cannot be reached"),
    401: _REFUSED,
    402: ModelFailure("is out of quota"),
    403: ModelFailure("refused access"),
    404: _UNKNOWN,
    408: ModelFailure("timed out"),
    429: ModelFailure("is rate-limited"),
}
# Anthropic, Google and Bedrock report these with status 400, which otherwise means that the request is at fault.
_BY_TEXT = {
    r"credit balance is too low|specified (workspace )?API usage limits|insufficient_quota|billing_hard_limit": (
        ModelFailure("is out of credit", whole_provider=True)
    ),
    r"API_KEY_INVALID|API key (not valid|expired)": _REFUSED,
    r"model_not_found|model identifier is invalid": _UNKNOWN,
}


def classify(status: int, text: str = "") -> ModelFailure | None:
    """Return the failure that an HTTP status and error text describe, if any. Status 0 is a failed connection."""
    if status >= 500:
        return ModelFailure("is down")
    worded = (found for pattern, found in _BY_TEXT.items() if re.search(pattern, text, re.IGNORECASE))
    return next(worded, _BY_STATUS.get(status))


class Failover:
    """Tracks which models have failed, and picks replacements from an agent's chain."""

    def __init__(self, workflow: Workflow, api: PluginApi) -> None:
        self._workflow = workflow
        self._api = api
        self._cooldowns: dict[str, float] = {}  # models and providers that failed, and until when they are passed over
        self._switches: dict[str, int] = {}
        self._entries: dict[tuple[str, str], Fallback] = {}

    def entry(self, caller: Caller) -> Fallback | None:
        """Return the chain's entry that gave this agent its model."""
        return self._entries.get((caller.agent, caller.model))

    def at_start(self, caller: Caller, inherited: str) -> str | None:
        """Return another model for a new request, if one is needed.

        `inherited` is the host's choice for an agent with none.
        """
        workflow = self._workflow
        if not workflow.config.model_fallback:
            return None
        self._switches.pop(caller.session, None)
        own = workflow.model(caller.agent)
        has_own_choice = bool(
            own or workflow.config.agent(caller.agent).fallback_models
        ) or workflow.chooses_model_per_request(caller.agent)
        wanted = own if has_own_choice and caller.model in ("", inherited) else caller.model or None
        if wanted is None and not (has_own_choice and caller.parent):
            return None
        try:
            offered = self._api.models()
        except OcbbError:
            return wanted if wanted and "/" in wanted else None
        name = self._first_usable(caller, [*filter(None, [wanted])], offered, inherited)
        if name and wanted and name not in (found := chains.find(wanted, offered, chains.providers([name]))):
            fault = "failed a moment ago" if found else _UNKNOWN.words
            self._api.notify(caller.session, f"{wanted} {fault}, so {caller.agent} uses {name}.")
        # A v2 session that has no model of its own takes its agent's.
        return name if name != (caller.model or own) else None

    def after_failure(self, caller: Caller, fault: ModelFailure, inherited: str) -> str | None:
        """Return the model to go on with. None leaves the error to the host."""
        count = self._switches.get(caller.session, 0)
        if not self._workflow.config.model_fallback or count >= MAX_SWITCHES:
            return None
        failed = caller.model.partition("/")[0] if fault.whole_provider else caller.model
        self._cooldowns[failed] = time.monotonic() + COOLDOWN_SECONDS
        name = self._first_usable(caller, [], self._api.models(), inherited)
        if name:
            self._switches[caller.session] = count + 1
            notice = f"{caller.model} {fault.words}, so {name} took over for {caller.agent}."
            self._api.notify(caller.session, notice)
        return name

    def _first_usable(
        self, caller: Caller, wanted: list[str], offered: Mapping[str, Model], inherited: str
    ) -> str | None:
        """Return the first model that can serve.

        Each is one that the user named, or a stand-in at the same provider.
        """
        workflow = self._workflow
        chain = chains.chain(workflow.config, caller.agent, workflow.model(caller.agent), inherited)
        stand_ins = lineup.stand_ins(wanted[0] if wanted else caller.model, offered)
        entries = [*map(Fallback, wanted), *chain, *map(Fallback, stand_ins)]
        now = time.monotonic()
        for name, entry in chains.available(entries, offered, [caller.model, inherited, workflow.main_model]):
            cooled_down = all(self._cooldowns.get(key, 0) < now for key in (name, name.partition("/")[0]))
            if cooled_down and self._api.permits(caller, name):
                if entry.reasoning_effort or entry.temperature is not None:
                    self._entries[caller.agent, name] = entry
                return name
        return None
