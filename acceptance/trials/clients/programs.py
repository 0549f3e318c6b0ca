"""How each client is run once, with no terminal, no account, and no server but the scripted model."""

import json
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

PROMPT = "Follow the script."
DUMMY_KEY = "not-a-key"


@dataclass(frozen=True)
class Setting:
    home: Path
    # The main checkout, which the user has trusted.
    checkout: Path
    model_address: str
    may_edit: bool
    plan_mode: bool


@dataclass(frozen=True)
class Invocation:
    arguments: list[str]
    environment: dict[str, str]


@dataclass(frozen=True)
class Client:
    # As `php-serena install` takes it.
    name: str
    # Below `node_modules`.
    program: str
    prepare: Callable[[Setting], Invocation]
    has_plan_mode: bool = False


def claude_code(setting: Setting) -> Invocation:
    # The user has approved the server and its tools. Plan mode still refuses one that is not marked read-only.
    settings = {"enabledMcpjsonServers": ["php-serena"], "permissions": {"allow": ["mcp__php-serena"]}}
    mode = "plan" if setting.plan_mode else "default"
    arguments = ["--print", PROMPT, "--settings", json.dumps(settings), "--permission-mode", mode]
    environment = {
        "ANTHROPIC_BASE_URL": setting.model_address,
        "ANTHROPIC_API_KEY": DUMMY_KEY,
        # It is on with the maker's own address, and off with any other.
        "ENABLE_TOOL_SEARCH": "true",
        "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
        "DISABLE_AUTOUPDATER": "1",
        "DISABLE_TELEMETRY": "1",
    }
    return Invocation(arguments, environment)


def codex(setting: Setting) -> Invocation:
    settings = f"""
        model_provider = "script"
        check_for_update_on_startup = false
        web_search = "disabled"
        analytics.enabled = false
        feedback.enabled = false
        features = {{ apps = false, plugins = false, remote_plugin = false, daemon_auto_start = false }}
        projects.{json.dumps(str(setting.checkout))}.trust_level = "trusted"

        [model_providers.script]
        name = "script"
        base_url = "{setting.model_address}/v1"
        env_key = "SCRIPT_KEY"
    """
    (setting.home / ".codex").mkdir()
    (setting.home / ".codex/config.toml").write_text(settings)
    sandbox = "workspace-write" if setting.may_edit else "read-only"
    return Invocation(["exec", "--sandbox", sandbox, PROMPT], {"SCRIPT_KEY": DUMMY_KEY})


def opencode(setting: Setting) -> Invocation:
    provider = {
        "npm": "@ai-sdk/anthropic",
        "options": {"baseURL": f"{setting.model_address}/v1", "apiKey": DUMMY_KEY},
        "models": {"script": {}},
    }
    settings = {"provider": {"script": provider}, "model": "script/script", "autoupdate": False, "share": "disabled"}
    environment = {"OPENCODE_CONFIG_CONTENT": json.dumps(settings), "npm_config_offline": "true"}
    for feature in ("AUTOUPDATE", "MODELS_FETCH", "DEFAULT_PLUGINS", "LSP_DOWNLOAD"):
        environment[f"OPENCODE_DISABLE_{feature}"] = "1"
    return Invocation(["run", PROMPT], environment)


CLIENTS = [
    Client("claude-code", "@anthropic-ai/claude-code-linux-x64/claude", claude_code, has_plan_mode=True),
    Client("codex", "@openai/codex/vendor/x86_64-unknown-linux-musl/bin/codex", codex),
    Client("opencode", "opencode-linux-x64/bin/opencode", opencode),
]
