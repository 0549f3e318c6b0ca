"""Serena's answers as this server prints them: a place is `FILE:LINE`, and every line counts from 1.

These stand in place of Serena's methods. Its objects keep their numbers from 0, which its own calls take.
"""

import functools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from serena.repl.api import fs_api, lsp_api
from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from serena.util.text_utils import (
    LineType,
    MatchedConsecutiveLines,
    MultiFileContentReplacer,
    MultiFileReplacement,
    MultiFileReplacementResult,
    ReplacementOccurrence,
    TextLine,
)

from .. import session
from ..api import text_search
from ..mcp import variables
from ..mcp.reply import counted, tally
from ..text import Document

SEARCH_RESULT = "each matching line as `FILE:LINE: text`, and one around it as `FILE-LINE- text`, counted from 1"
_OCCURRENCE = re.compile(r"^(?P<id>  \[(?P<path>.+):\d+@\w+\]) lines? (?P<line>\d+)(-\d+)?", re.MULTILINE)

_stock_symbol_dicts = lsp_api.LspSymbolCollectionRenderer.symbol_dicts_
_stock_declaration = LanguageServerSymbolRetriever.find_declaration
_stock_replacements = MultiFileReplacement.render_listing
_stock_occurrence = MultiFileContentReplacer.render_occurrence_diff


def _place(path: str | None, line_from_0: int) -> str:
    return f"{path}:{line_from_0 + 1}"


def symbol_dicts(
    self: lsp_api.LspSymbolCollectionRenderer,
    symbols: list[LanguageServerSymbol],
    info_by_symbol: dict[LanguageServerSymbol, str],
) -> list[Any]:
    """A hit without its body gets the line that declares it."""
    hits: list[Any] = _stock_symbol_dicts(self, symbols, info_by_symbol)
    for symbol, hit in zip(symbols, hits, strict=True):
        _add_place(symbol, hit)
        if "place" in hit and "body" not in hit and symbol.relative_path and symbol.line is not None:
            project = session.current().sources.project
            hit["source"] = text_search.source_line(project, symbol.relative_path, symbol.line)
    return hits


def _add_place(symbol: LanguageServerSymbol, hit: dict[str, Any]) -> None:
    body = hit.pop("body_location", None)
    if body is None:
        return
    if symbol.line is not None:
        hit["place"] = _place(symbol.relative_path, symbol.line)
    if body["start_line"] is not None:
        hit["body_lines"] = [body["start_line"] + 1, body["end_line"] + 1]
    for child, child_hit in zip(symbol.iter_children(), hit.get("children", []), strict=False):
        _add_place(child, child_hit)


def references(self: lsp_api.LspReferenceCollectionRenderer, obj: lsp_api.LspReferenceCollection) -> str:
    hits: list[Any] = []
    for reference, content in zip(obj.references, obj.contents_around_references_, strict=True):
        place = _place(reference.symbol.relative_path, reference.line)
        symbol = reference.symbol.to_dict(kind=True, relative_path=True)
        hits.append({**symbol, "place": place, "content_around_reference": content})
    paths = [hit["relative_path"] for hit in hits]
    places = [f"{hit['place']} {hit['name_path']}" for hit in hits]
    shorter = [
        lambda: "\n".join(["References without surrounding lines:", *places]),
        lambda: _counts_by_file(paths, "reference"),
        lambda: f"Found {counted(len(hits), 'reference')}.",
    ]
    return self._limit_length(self._to_json(lsp_api.LspApi.references_grouper_.group(hits)), shorter)


def format_line(self: TextLine, include_line_numbers: bool = True) -> str:
    number = f"{self.line_number + 1:4}" if include_line_numbers else ""
    return f"{self.get_display_prefix()}{number}:{self.line_content}"


def matches(self: fs_api.PatternMatchesRenderer, obj: fs_api.PatternMatches) -> str:
    paths = [match.source_file_path or "" for match in obj.matches]
    places = [_place(match.source_file_path, match.matched_lines[0].line_number) for match in obj.matches]
    shorter = [
        lambda: "\n".join(["Matches without their lines:", *dict.fromkeys(places)]),
        lambda: _counts_by_file(paths, "place"),
        lambda: f"Found {counted(len(paths), 'place')} in {counted(len(set(paths)), 'file')}.",
    ]
    return self._limit_length("\n".join(_as_grep_prints(obj.matches)) or "No line matches.", shorter)


def _as_grep_prints(found: list[MatchedConsecutiveLines]) -> Iterator[str]:
    """A line comes once, unless it is so long that each of its matches shows another part."""
    lines = [(match.source_file_path, line) for match in found for line in match.lines]
    matching = {(path, line.line_number) for path, line in lines if line.match_type == LineType.MATCH}
    distinct = dict.fromkeys((path, line.line_number, line.line_content) for path, line in lines)
    for path, number, content in distinct:
        sign = ":" if (path, number) in matching else "-"
        yield f"{path}{sign}{number + 1}{sign} {content}"


def _counts_by_file(paths: list[str], noun: str) -> str:
    return "\n".join(f"{path} ({counted(count, noun)})" for path, count in Counter(paths).items())


def diagnostics(self: lsp_api.LspDiagnosticsRenderer, obj: lsp_api.LspDiagnostics) -> str:
    def placed(path: str, problem: dict[str, Any]) -> dict[str, Any]:
        others = {key: value for key, value in problem.items() if key != "range"}
        return {"place": _place(path, problem["range"]["start"]["line"]), **others}

    shown: dict[str, Any] = {}
    for path, by_severity in obj.grouped.get_dict().items():
        for severity, by_symbol in by_severity.items():
            in_symbols = {name: [placed(path, problem) for problem in found] for name, found in by_symbol.items()}
            shown.setdefault(path, {})[severity] = in_symbols
    return self._limit_length(self._to_json(shown))


def find_declaration(
    self: LanguageServerSymbolRetriever, relative_file_path: str, line: int, column: int, include_body: bool = False
) -> LanguageServerSymbol:
    """Serena's own error has the line from 0."""
    declared = _stock_declaration(self, relative_file_path, line, column, include_body)
    if declared is None:
        raise ValueError(f"No symbol declaration found for the match at {_place(relative_file_path, line)}.")
    return declared


def replacements(self: MultiFileReplacement, max_answer_chars: int, dry_run: bool) -> str:
    listing = _stock_replacements(self, max_answer_chars, dry_run)
    return _OCCURRENCE.sub(lambda found: f"{found['id']} {_place(found['path'], int(found['line']))}", listing)


def occurrence(
    self: MultiFileContentReplacer,
    occ: ReplacementOccurrence,
    content: str,
    max_lines_per_side: int = 6,
    max_line_chars: int = 200,
) -> str:
    shown = _stock_occurrence(self, occ, content, max_lines_per_side, max_line_chars)
    masked = variables.masked_lines(_document(occ.relative_path, content))
    if any(line in masked for line in range(occ.start_line, occ.end_line + 1)):
        heading, _, _ = shown.partition("\n")
        return f"{heading}\n    (not shown, as it holds the value of an environment variable)"
    return shown


@functools.lru_cache(maxsize=1)
def _document(path: str, content: str) -> Document:
    """Occurrences come file by file."""
    return Document(path, content.encode(), "utf-8")


def replaced(self: MultiFileReplacementResult) -> str:
    counts = self.num_occurrences_by_file
    in_files = [f"{path} ({counted(count, 'place')})" for path, count in counts.items()]
    return "\n".join([tally(self.num_occurrences, len(counts)), *in_files])
