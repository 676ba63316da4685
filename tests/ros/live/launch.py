"""Works out the processes that one of limber's launch files would start.

It stands in for `ros2 launch`, which the private ROS 2 lacks. It knows only what these files use,
with the meaning that Jazzy gives it, and refuses anything else.
"""

import os
import re
import shlex
import subprocess
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import yaml

BINARY = Path(os.environ["LIMBER_BIN"])
SHARE = BINARY.parents[2] / "share/limber"

_PROCESS = {"if", "unless", "name", "output", "on_exit"}
ATTRIBUTES = {
    "launch": set(),
    "group": set(),
    "arg": {"name", "default", "description"},
    "choice": {"value"},
    "let": {"name", "value"},
    "set_remap": {"from", "to"},
    "executable": _PROCESS | {"cmd", "launch-prefix"},
    "node": _PROCESS | {"pkg", "exec", "args", "namespace"},
    "param": {"from", "name", "value", "type"},
}
_INNERMOST = re.compile(r"\$\(([\w-]+) ((?:(?!\$\()[^)])*)\)")


@dataclass
class Process:
    package: str
    command: list[str]
    namespace: str = "/"
    remaps: dict[str, str] = field(default_factory=dict)
    parameter_files: list[Path] = field(default_factory=list)
    parameters: dict[str, Any] = field(default_factory=dict)
    prefix: list[str] = field(default_factory=list)

    def ros_arguments(self, folder: Path) -> list[str]:
        """Those that launch_ros gives a node. Its single values go into a file in `folder`."""
        own = folder / "own.yaml"
        own.write_text(yaml.safe_dump({"/**": {"ros__parameters": self.parameters}}))
        arguments = ["-r", f"__ns:={self.namespace}"]
        for file in [*self.parameter_files, own]:
            arguments += ["--params-file", str(file)]
        for source, target in self.remaps.items():
            arguments += ["-r", f"{source}:={target}"]
        return arguments


class Launch:
    def __init__(self, text: str, **arguments: object) -> None:
        root = ElementTree.fromstring(text)
        for element in root.iter():
            unknown = element.attrib.keys() - ATTRIBUTES[element.tag]
            assert not unknown, f"<{element.tag}> has no attribute {unknown}"
        self.declared = {argument.attrib["name"] for argument in root.iter("arg")}
        assert arguments.keys() <= self.declared
        named = set(re.findall(r"\$\(var (\w+)\)", text))
        assert named == self.declared, f"undeclared or unused: {named ^ self.declared}"
        self.values = {name: str(value) for name, value in arguments.items()}
        self.processes: list[Process] = []
        self._visit(root, {})

    def _visit(self, parent: ElementTree.Element, remaps: dict[str, str]) -> None:
        for element in parent:
            get = element.attrib
            if not self._is_enabled(element):
                continue
            if element.tag == "arg":
                if get["name"] not in self.values:
                    self.values[get["name"]] = self._expand(get["default"])
                choices = [choice.attrib["value"] for choice in element]
                assert not choices or self.values[get["name"]] in choices
            elif element.tag == "let":
                self.values[get["name"]] = self._expand(get["value"])
            elif element.tag == "set_remap":
                remaps[self._expand(get["from"])] = self._expand(get["to"])
            elif element.tag == "group":
                self._visit(element, dict(remaps))
            elif element.tag == "executable":
                prefix = self._split(element.get("launch-prefix", ""))
                self.processes.append(Process("", self._split(get["cmd"]), prefix=prefix))
            else:
                self.processes.append(self._node(element, dict(remaps)))

    def _is_enabled(self, element: ElementTree.Element) -> bool:
        truth = {"true": True, "false": False}
        wanted = truth[self._expand(element.get("if", "true"))]
        return wanted and not truth[self._expand(element.get("unless", "false"))]

    def _node(self, element: ElementTree.Element, remaps: dict[str, str]) -> Process:
        command = [element.attrib["exec"], *self._split(element.get("args", ""))]
        namespace = "/" + self._expand(element.get("namespace", "")).lstrip("/")
        process = Process(element.attrib["pkg"], command, namespace, remaps)
        for parameter in element:
            get = {key: self._expand(value) for key, value in parameter.attrib.items()}
            if "from" in get:
                assert not process.parameters, "files come first here, so that single values win"
                process.parameter_files.append(Path(get["from"]))
            else:
                is_text = get.get("type") == "str"
                value = get["value"] if is_text else yaml.safe_load(get["value"])
                process.parameters[get["name"]] = value
        return process

    def _split(self, line: str) -> list[str]:
        """A substitution's value is never split."""
        return [self._expand(word) for word in re.findall(r"(?:\$\([^)]*\)|\S)+", line)]

    def _expand(self, text: str) -> str:
        while found := _INNERMOST.search(text):
            value = self._substitute(found[1], shlex.split(found[2]))
            text = text[: found.start()] + value + text[found.end() :]
        return text

    def _substitute(self, kind: str, words: list[str]) -> str:
        match kind, words:
            case "var", [name]:
                return self.values[name]
            case "find-pkg-share", ["limber"]:
                return str(SHARE)
            case "exec-in-pkg", ["limber", "limber"]:
                return str(BINARY)
            case "equals", [one, other]:
                return str(one == other).lower()
            case "command", [line, "warn"]:
                subprocess.run(shlex.split(line), check=True)
                return ""
        raise AssertionError(f"unknown substitution: {kind} {words}")
