"""How a request tells the analyser which symbol it means."""

from collections.abc import Callable

from serena.symbol import LanguageServerSymbol, LanguageServerSymbolRetriever
from solidlsp.ls import SolidLanguageServer

from ...backends.analyser import Position, ScriptSymbol, Selector
from ...editing.plan import Plan, refusal
from ...session import Session
from .. import names
from ..php_names import PhpName

type Request[T] = Callable[[Selector], T | None]


def ask[T](session: Session, request: Request[T], name_path: str, path: str) -> T | LanguageServerSymbol:
    """Gives the analyser's answer about a PHP symbol, or else the language server's symbol."""
    session.sources.project.validate_relative_path(path)
    if answer := _ask_by_name(session, request, name_path, path):
        return answer
    symbol = retriever(session).find_unique(name_path, within_relative_path=path)
    return ask_at(session, request, symbol) or symbol


def ask_to_edit[T](session: Session, request: Request[T], name_path: str, path: str) -> T | LanguageServerSymbol:
    """Like `ask`, but it never follows a name into a supertype or a dependency."""
    real_path = _editable_path(session, path)
    if answer := _ask_by_name(session, request, name_path, real_path):
        return answer
    symbol = names.to_edit(retriever(session), name_path, real_path)
    return ask_at(session, request, symbol) or symbol


def to_edit(session: Session, name_path: str, path: str) -> LanguageServerSymbol:
    return names.to_edit(retriever(session), name_path, _editable_path(session, path))


def _editable_path(session: Session, path: str) -> str:
    sources = session.sources
    sources.project.validate_relative_path(path)
    real_path = session.editor.plan().real_path(path) if path else ""
    if sources.is_dependency(real_path):
        raise refusal(f"`{path}` belongs to a dependency")
    # An editor may have saved a file since the cell began.
    sources.is_fresh = False
    return real_path


def _ask_by_name[T](session: Session, request: Request[T], name_path: str, path: str) -> T | None:
    """The analyser knows a name that is exact and unique, with no search of the project."""
    session.synchronise()
    if not session.has_php:
        return None
    return request({"named": {"name": PhpName.parse(name_path).as_in_php(), "file": path or None}})


def ask_at[T](session: Session, request: Request[T], symbol: LanguageServerSymbol) -> T | None:
    """Gives `None` for a script's symbol, and for what is no declaration, such as a namespace."""
    if not is_php(session, symbol):
        return None
    session.synchronise()
    return request({"at": {"position": position_of(session.editor.plan(), symbol), "name": symbol.name}})


def script(symbol: LanguageServerSymbol) -> Selector:
    return {"script": {"file": symbol.relative_path or "", "name_path": symbol.get_name_path()}}


def in_script(session: Session, plan: Plan, symbol: LanguageServerSymbol) -> ScriptSymbol:
    session.synchronise()
    return {"position": position_of(plan, symbol), "name": symbol.name, "name_path": symbol.get_name_path()}


def position_of(plan: Plan, symbol: LanguageServerSymbol) -> Position:
    assert symbol.relative_path is not None and symbol.line is not None and symbol.column is not None
    document = plan.read(symbol.relative_path)
    return {"file": document.path, "offset": document.byte_of(document.at_position(symbol.line, symbol.column))}


def retriever(session: Session) -> LanguageServerSymbolRetriever:
    return LanguageServerSymbolRetriever(session.sources.project)


def server_of(session: Session, symbol: LanguageServerSymbol) -> SolidLanguageServer:
    return retriever(session).get_language_server(symbol.relative_path or "")


def is_php(session: Session, symbol: LanguageServerSymbol) -> bool:
    return server_of(session, symbol).language_id == "php"


def own_name(name_path: str) -> str:
    return name_path.rpartition("/")[2]
