"""Reads each host's catalog of models."""

import contextlib
import datetime
from collections.abc import Iterable

from ocbb.hosts.opencode.api import Fields, model_name
from ocbb.hosts.opencode.models.model import UNDATED, Model


def from_v1(providers: Iterable[Fields]) -> dict[str, Model]:
    """Return the models of v1's connected providers, by name."""
    models = (
        v1_model(info)._replace(region=(provider.get("options") or {}).get("region") or "")
        for provider in providers
        for info in provider["models"].values()
    )
    return {model.name: model for model in models}


def from_v2(listing: Iterable[Fields]) -> dict[str, Model]:
    """Return the models of v2's connected providers, by name."""
    return {model_name(info): _v2_model(info) for info in listing if info["enabled"]}


def v1_model(info: Fields) -> Model:
    capabilities = info["capabilities"]
    outputs = [kind for kind, made in capabilities["output"].items() if made]
    released = UNDATED
    # The date of a model that the user defined is missing, or any text.
    with contextlib.suppress(ValueError):
        released = datetime.date.fromisoformat(info.get("release_date") or "")
    return Model(
        name=model_name(info),
        api_id=info["api"]["id"],
        package=info["api"]["npm"],
        reasons=capabilities["reasoning"],
        takes_temperature=capabilities["temperature"],
        output=int(info["limit"]["output"]),
        variants=info.get("variants") or {},
        options=info.get("options") or {},
        line=info.get("family") or "",
        released=released,
        price=info["cost"]["input"],
        context=int(info["limit"]["context"]),
        runs_agents=capabilities["toolcall"] and outputs == ["text"] and info["status"] == "active",
        sees_images=capabilities["input"]["image"],
    )


def _v2_model(info: Fields) -> Model:
    capabilities, settings = info["capabilities"], info.get("settings") or {}
    milliseconds = info["time"]["released"]
    return Model(
        name=model_name(info),
        api_id=info["modelID"],
        package=info.get("package") or "",
        reasons=bool(info["variants"]),
        takes_temperature=capabilities.get("temperature"),
        output=info["limit"]["output"],
        variants={variant["id"]: variant.get("settings") or {} for variant in info["variants"]},
        options=settings | (info.get("body") or {}),
        line=info.get("family") or "",
        released=UNDATED + datetime.timedelta(milliseconds=milliseconds),
        price=next((cost["input"] for cost in info["cost"] if "tier" not in cost), 0),
        context=info["limit"]["context"],
        runs_agents=capabilities["tools"] and capabilities["output"] == ["text"] and info["status"] == "active",
        sees_images="image" in capabilities["input"],
        region=settings.get("region") or "",
    )
