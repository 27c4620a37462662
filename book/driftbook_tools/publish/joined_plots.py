"""One plot of several, each of the same figure at another value of a parameter.

A panel of few curves has them all, with a shade for each value. Any other panel is repeated.
"""

import json
import re
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from driftbook_tools.publish import labels, style
from driftbook_tools.publish.panels import Group, Layer, Panel
from driftbook_tools.publish.plots import COLUMNS, Plot

MOST_CURVES = 12  # in one panel, over all the values
_SETTINGS = ("labels", "axis", "share")  # the types of layer that draw no numbers


def _words(layers: list[Layer]) -> Layer:
    found = [layer for layer in layers if layer["type"] == "labels"]
    return found[-1] if found else {"x": "", "y": "", "title": ""}


def _axis(layers: list[Layer], axis: str) -> dict[str, Any]:
    """Return all that was set on one axis of a panel."""
    found: dict[str, Any] = {}
    for layer in layers:
        if layer["type"] == "axis" and layer["axis"] == axis:
            found |= layer["settings"]
    return found


def _is_one_axis(versions: list[list[Layer]], axis: str) -> bool:
    """Whether an axis shows the same quantity in each version of a panel."""
    kinds = {(_words(each)[axis], str(_axis(each, axis).get("categories"))) for each in versions}
    return len(kinds) == 1


def _for_all(settings: list[dict[str, Any]]) -> dict[str, Any]:
    """Return the settings of an axis that has room for each version of it."""
    found = {key: value for key, value in settings[0].items() if all(key in s for s in settings)}
    if len({each.get("scale") for each in settings}) > 1:
        found.pop("scale", None)
    if "ticks" in found:
        found |= max(settings, key=lambda each: np.ptp(each["ticks"]))
    if "limits" in found and "categories" not in found:
        lows, highs = zip(*(each["limits"] for each in settings), strict=True)
        found["limits"] = None if None in lows else min(lows), None if None in highs else max(highs)
    return found


def _can_overlay(versions: list[list[Layer]]) -> bool:
    layers = [layer for each in versions for layer in each]
    if any(
        layer["type"] in ("regions", "note") or layer.get("kind") == "one run" for layer in layers
    ):
        return False
    if any(not _is_one_axis(versions, a) or "categories" in _axis(versions[0], a) for a in "xy"):
        return False
    # Dots lie on their curve, and a curve that no value changes is drawn once.
    lines = [each for each in layers if each["type"] == "line" and each["kind"] != "simulated"]
    return len({_numbers(each) for each in lines if "series" in each}) <= MOST_CURVES


def _numbers(layer: Layer) -> str:
    """Return what a layer draws, to tell whether another draws the same."""
    parts = (layer.get(key) for key in ("type", "series", "kind", "x", "y"))
    return json.dumps([np.asarray(part).tolist() for part in parts])


def _shaded(look: style.Look, place: int, count: int) -> style.Look:
    own = [key for key in ("c", "mfc", "mec") if look[key] == look["c"]]
    return look | dict.fromkeys(own, style.shade(look["c"], place, count))


class JoinedPlots(Plot):
    """The `parts`, one for each of the `values` of a `parameter`, with their `names` in words."""

    def __init__(
        self, parts: Sequence[Plot], parameter: str, values: Sequence[str], names: Sequence[str]
    ) -> None:
        first = parts[0]
        super().__init__(height=first.height, width=first.width, facets=first.facets)
        self._parts, self._parameter = parts, parameter
        self._names = list(map(labels.literal, names))
        self.panels, self.groups, self._overlaid = [], [], Group([])
        self.rows = [[*row, v] for v, part in zip(values, parts, strict=True) for row in part.rows]

        sources = list(dict.fromkeys(panel.name for part in parts for panel in part.panels))
        for source in sources:
            versions = [[n for n in part.layers if n["panel"] == source] for part in parts]
            if not self.facets and _can_overlay(versions):
                self._overlay(source, versions)
            else:
                self._repeat(source, versions)
        if self.facets:  # the columns of one chart stay together
            charts = zip(*(group.panels for group in self.groups), strict=True)
            self.groups = [Group(list(chart)) for chart in charts]
        for layer in (layer for layer in first.layers if layer["type"] == "share"):
            self._share([panel.name for panel in self.panels], layer["axes"])
        self.finish()

    @property
    def how(self) -> str:
        """How the values are told apart, to follow them in a sentence."""
        if not self._overlaid.panels:
            return "each in panels of its own"
        if len(self.groups) == 1:
            return "each in a shade of its own"
        return "each in a shade or a panel of its own"

    def _new_panel(self, source: str, words: Layer, settings: dict[str, dict[str, Any]]) -> str:
        name = f"{source}{len(self.panels)}"
        self.panels.append(Panel(self, name))
        self.add(words | {"type": "labels", "panel": name})
        for axis, each in settings.items():
            self.add({"type": "axis", "panel": name, "axis": axis, "settings": each})
        return name

    def _share(self, panels: list[str], axes: list[str]) -> None:
        self.add({"type": "share", "panel": panels[0], "panels": panels, "axes": axes})

    def _overlay(self, source: str, versions: list[list[Layer]]) -> None:
        titles = [_words(each)["title"] for each in versions]
        letter = re.match(r"(?:\([a-z]\))?", titles[0])
        title = titles[0] if len(set(titles)) == 1 or not letter else letter[0]
        settings = {axis: _for_all([_axis(each, axis) for each in versions]) for axis in "xy"}
        panel = self._new_panel(source, _words(versions[0]) | {"title": title}, settings)
        if not self._overlaid.panels:
            self.groups.append(self._overlaid)
        self._overlaid.panels.append(panel)

        drawn = [[layer for layer in each if layer["type"] not in _SETTINGS] for each in versions]
        unchanged = set.intersection(*({_numbers(layer) for layer in each} for each in drawn))
        for place, layers in enumerate(drawn):
            for layer in layers:
                if _numbers(layer) not in unchanged:
                    own = {"look": _shaded(layer["look"], place, len(drawn)), "panel": panel}
                    if "text" in layer:
                        own["text"] = f"{layer['text']}, {self._names[place]}"
                    self.add(layer | own)
                elif not place:
                    self.add(layer | {"panel": panel})

    def _repeat(self, source: str, versions: list[list[Layer]]) -> None:
        shared = [axis for axis in "xy" if _is_one_axis(versions, axis)]
        common = {axis: _for_all([_axis(each, axis) for each in versions]) for axis in shared}
        has_named_rows = "categories" in _axis(versions[0], "y")  # which need the usual room
        group = Group([], is_compact=not has_named_rows)
        for name, layers in zip(self._names, versions, strict=True):
            words, settings = _words(layers), {axis: _axis(layers, axis) for axis in "xy"} | common
            has_words = re.sub(r"^\([a-z]\)", "", words["title"])
            title = f"{words['title']}, {name}" if has_words else f"{words['title']} {name}".strip()
            group.panels.append(self._new_panel(source, words | {"title": title}, settings))
            for layer in layers:
                if layer["type"] not in _SETTINGS:
                    self.add(layer | {"panel": group.panels[-1]})
        self.groups.append(group)
        self._share(group.panels, [axis for axis in shared if "categories" not in common[axis]])

    def _entries(self) -> Iterator[Layer]:
        """Yield the parts' entries. One that only some values have may have to say so."""
        legends = [part.legend() for part in self._parts]
        texts = [{entry["text"] for entry in legend} for legend in legends]
        everywhere = set.intersection(*texts)
        meanings: dict[str, set[str]] = {}
        for entry in (entry for legend in legends for entry in legend):
            meanings.setdefault(str(entry["looks"]), set()).add(entry["text"])
        found: dict[tuple[str, str], list[int]] = {}
        entries: dict[tuple[str, str], Layer] = {}
        for place, legend in enumerate(legends):
            for entry in legend:
                key = entry["text"], "" if entry["text"] in everywhere else str(entry["looks"])
                found.setdefault(key, []).append(place)
                entries.setdefault(key, entry)
        for key, entry in entries.items():
            if key[0] not in everywhere and len(meanings[key[1]] - everywhere) > 1:
                where = "; ".join(self._names[place] for place in found[key])
                entry = entry | {"text": f"{entry['text']} ({where})"}
            yield entry

    def legend(self) -> list[Layer]:
        entries = list(self._entries())
        for place, name in enumerate(self._names if self._overlaid.panels else ()):
            look = _shaded(style.look("exact", style.INK, lw=4), place, len(self._names))
            entries.append({"text": name, "looks": [look]})
        return entries

    def numbers(self) -> dict[str, Any]:
        panels = [part.numbers()["panels"] for part in self._parts]
        columns = (*COLUMNS, self._parameter)
        return {
            "columns": columns,
            "rows": self.rows,
            "panels": panels[0],
            "panels_by_value": panels,
        }
