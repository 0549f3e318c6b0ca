"""Where each kind of mistake can be made. Patterns find the places, so the index cannot hide its blind spots."""

import re
from dataclasses import dataclass
from pathlib import Path

TWIG = "templates/**/*.twig"
PHP = "src/**/*.php"
REPOSITORIES = "src/Repository/*.php"
YAML = "config/**/*.yaml"
SERVICES = "config/services.yaml"
SECURITY = "config/packages/security.yaml"
XML = "config/doctrine/*.xml"

# The files, and a pattern whose one group is the name to misspell.
PATTERNS: dict[str, list[tuple[str, str]]] = {
    "route": [
        (TWIG, r"(?:path|url)\('(\w+)'"),
        (PHP, r"(?:redirectToRoute|generateUrl)\('(\w+)'"),
        (SECURITY, r"(?:path|target): ([a-z_]+)$"),
    ],
    "route parameter": [(TWIG, r"path\('\w+', \{(\w+):"), (PHP, r"redirectToRoute\('\w+', \['(\w+)'")],
    "template": [(files, r"(\w+)\.html\.twig") for files in (TWIG, PHP, YAML)],
    "service": [(YAML, r"'@app\.(\w+)'")],
    "argument": [(SERVICES, r"arguments:\n +\$(\w+)")],
    "binding": [(SERVICES, r"bind:\n.*\$(\w+)"), (SERVICES, r"bind:\n.*\n.*\$(\w+)")],
    "parameter": [(YAML, r"%app\.([\w.]+)%"), (PHP, r"getParameter\('app\.([\w.]+)'")],
    "environment variable": [(YAML, r"%env\((?:\w+:)?(\w+)\)%"), (PHP, r"env: '(\w+)'")],
    "class": [
        (YAML, r"(?:class|controller): App[\w\\]*\\(\w+)"),
        (XML, r'(?:class|target-entity)="App[\w\\]*\\(\w+)'),
        (REPOSITORIES, r"FROM App[\w\\]*\\(\w+)"),
    ],
    "method": [
        (YAML, r"(?:method: |Controller::|- (?=set))(\w+)"),
        (TWIG, r"Controller::(\w+)"),
        (PHP, r"(?:\[\$this, |Events::\w+ => \[)'(\w+)'"),
    ],
    "Twig function": [(TWIG, r"\{\{ (\w+)\(")],
    "Twig filter": [(TWIG, r"\|(\w+)")],
    "Twig test": [(TWIG, r"\{% if \S+ is (?:not )?(\w+)")],
    "Twig constant": [(TWIG, r"constant\('[\w\\]+::(\w+)'")],
    "Twig macro": [(TWIG, r"\{% macro (\w+)"), (TWIG, r"\{% from \S+ import (\w+)")],
    "Twig variable": [
        (TWIG, r"\{\{ (\w+)[. |]"),
        (TWIG, r"\{% (?:if|for \w+ in) (\w+)[. ]"),
        (PHP, r"\.twig', \[\s*'(\w+)' =>"),
    ],
    "Twig attribute": [(TWIG, r"(?<!form_row)[ (]\w+\.(\w+)"), (TWIG, r"(?<!form_row)[ (]\w+\.\w+\.(\w+)")],
    "block": [(TWIG, r"\{% block (\w+)"), (TWIG, r"block\('(\w+)'")],
    "form field": [(PHP, r"->add\('(\w+)'"), (PHP, r"'(?:choice_label|property_path)' => '(\w+)'")],
    "form child": [(TWIG, r"form_row\([\w.]+\.(\w+)"), (PHP, r"\$form->get\('(\w+)'")],
    "DQL field": [(PHP, r"[ '(][a-z]\.(\w+)")],
    "criteria key": [
        (PHP, r"(?:findBy|findOneBy|count)\(\['(\w+)'"),
        (PHP, r"findBy\(\[.*\], \['(\w+)'"),
        (PHP, r"Criteria::expr\(\)->\w+\('(\w+)'"),
        (PHP, r"mapping: \['\w+' => '(\w+)'"),
    ],
    "magic finder": [(PHP, r"->find(?:One)?By([A-Z]\w+)")],
    "mappedBy": [(PHP, r"(?:mappedBy|inversedBy): '(\w+)'"), (XML, r'mapped-by="(\w+)"')],
    "mapped field": [(PHP, r"ORM\\(?:OrderBy\(|Index\(.*fields: )\['(\w+)'"), (XML, r'field name="(\w+)"')],
    "validated field": [
        (PHP, r"(?:UniqueEntity\((?:fields: \[)?|propertyPath: |atPath\()'(\w+)'"),
        ("config/validator/*.yaml", r"^ {8}(\w+):"),
    ],
    "translation key": [
        (TWIG, r"'\w+\.(\w+)'\|trans"),
        (PHP, r"(?:'(?:label|help)' => |[mM]essage: |->trans\(|TranslatableMessage\(|buildViolation\()'\w+\.(\w+)'"),
    ],
    "asset": [(TWIG, r"asset\('[\w/]*/(\w+)")],
    "user provider": [(SECURITY, r"(?:provider|property): (\w+)")],
    "voter attribute": [(TWIG, r"is_granted\('(\w+)'"), (PHP, r"IsGranted\('ROLE_(\w+)'")],
}


@dataclass(frozen=True, order=True)
class Place:
    path: Path
    start: int
    end: int


def of_kind(kind: str) -> list[Place]:
    places = set()
    for files, pattern in PATTERNS[kind]:
        found = [
            Place(path, *match.span(1))
            for path in Path().glob(files)
            for match in re.finditer(pattern, path.read_text(), re.MULTILINE)
        ]
        if not found:
            raise RuntimeError(f"`{pattern}` matches nothing in `{files}`")
        places.update(found)
    return sorted(places)
