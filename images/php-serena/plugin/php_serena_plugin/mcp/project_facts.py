"""A project in a few lines, from Composer's files. They are the checkout's, and so can hold anything."""

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..text import read_bytes

_LONGEST_VALUE = 80
_MOST_ROOTS = 6
_MOST_APPLICATIONS = 4
_FRAMEWORK = "symfony/framework-bundle"
# In the order in which a project that has several would use them.
_TEST_PROGRAMS = ["vendor/bin/pest", "bin/phpunit", "vendor/bin/phpunit", "vendor/bin/simple-phpunit"]
_TEST_SETTINGS = ["phpunit.xml", "phpunit.xml.dist", "phpunit.dist.xml"]


@dataclass(frozen=True)
class ProjectFacts:
    lines: list[str]
    has_symfony: bool


def read(root: Path) -> ProjectFacts:
    manifest = _json(root / "composer.json")
    bundles = [path.parent.parent.name for path in sorted(root.glob("*/config/bundles.php"))]
    symfony = _symfony_version(root, manifest)
    has_symfony = bool(symfony or bundles) or (root / "config/bundles.php").is_file()
    lines = []
    php = _part(manifest, "require").get("php")
    versions = [f"PHP {_short(php)}"] if isinstance(php, str) else []
    versions += [f"Symfony {_short(symfony)}"] if symfony else []
    if versions:
        lines.append(f"Requires {', '.join(versions)}.")
    if roots := _source_roots(manifest):
        lines.append(f"Source: {roots}.")
    if bundles:
        lines.append(f"Symfony applications in: {', '.join(map(_short, bundles[:_MOST_APPLICATIONS]))}.")
    if not manifest:
        lines.append("There is no readable composer.json at the root.")
    elif lacks_packages(root):
        lines.append("Its packages are not installed, so their classes are unknown until `composer install` has run.")
    lines.append(_tests(root, manifest))
    return ProjectFacts(lines, has_symfony)


def _json(path: Path) -> dict[str, Any]:
    try:
        value = json.loads(read_bytes(str(path)))
    except (OSError, RecursionError, ValueError):
        return {}
    return value if isinstance(value, dict) else {}


def _part(value: dict[str, Any], key: str) -> dict[str, Any]:
    part = value.get(key)
    return part if isinstance(part, dict) else {}


def _short(value: object) -> str:
    """One line, however it was written."""
    text = " ".join(str(value).split())
    return text if len(text) <= _LONGEST_VALUE else f"{text[:_LONGEST_VALUE]}…"


def _symfony_version(root: Path, manifest: dict[str, Any]) -> str | None:
    locked = _json(root / "composer.lock").get("packages")
    for package in locked if isinstance(locked, list) else []:
        if isinstance(package, dict) and package.get("name") == _FRAMEWORK:
            return str(package.get("version")).removeprefix("v")
    required = _part(manifest, "require").get(_FRAMEWORK) or _part(manifest, "require-dev").get(_FRAMEWORK)
    return str(required) if required else None


def _source_roots(manifest: dict[str, Any]) -> str:
    roots = []
    for prefix, folders in _psr_4(manifest):
        listed = " and ".join(map(str, folders)) if isinstance(folders, list) else folders
        roots.append(_short(f"{prefix or 'any namespace'} in {listed or '.'}"))
    more = [f"and {len(roots) - _MOST_ROOTS} more"] if len(roots) > _MOST_ROOTS else []
    return ", ".join(roots[:_MOST_ROOTS] + more)


def prefixes(root: Path) -> tuple[str, ...]:
    """The namespaces of the project's own classes."""
    return tuple(prefix for prefix, _ in _psr_4(_json(root / "composer.json")) if prefix)


def _psr_4(manifest: dict[str, Any]) -> list[tuple[str, Any]]:
    return [
        entry for section in ("autoload", "autoload-dev") for entry in _part(_part(manifest, section), "psr-4").items()
    ]


def vendor_folder(root: Path) -> str:
    return str(_part(_json(root / "composer.json"), "config").get("vendor-dir", "vendor"))


def lacks_packages(root: Path) -> bool:
    manifest = _json(root / "composer.json")
    needs_packages = any("/" in name for name in _part(manifest, "require") | _part(manifest, "require-dev"))
    return needs_packages and not os.path.isfile(f"{root / vendor_folder(root)}/composer/installed.json")


def _tests(root: Path, manifest: dict[str, Any]) -> str:
    scripts = _part(manifest, "scripts")
    commands = [f"`composer {name}`" for name in ("test", "tests") if name in scripts]
    commands += [f"`php {program}`" for program in _TEST_PROGRAMS if (root / program).is_file()][:1]
    if commands:
        return f"Tests: {', or '.join(commands)}."
    if settings := next((name for name in _TEST_SETTINGS if (root / name).is_file()), None):
        return f"Tests: PHPUnit by {settings}, but no program for it was found in the project."
    return "No way to run its tests was found."
