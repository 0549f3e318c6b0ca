"""Stands in for the analyser's listing, which Rust's tests hold to git's."""

import contextlib
import os

from php_serena_plugin.editing import staging
from php_serena_plugin.files import Files, stamp_of


def files_in(root, ignored=()):
    @contextlib.contextmanager
    def listing():
        changed, folders = [], []
        for folder, subfolders, names in root.walk():
            subfolders[:] = [name for name in subfolders if name not in ignored and not name.startswith(staging.PREFIX)]
            folders.append(os.path.relpath(folder, root))
            for file in (folder / name for name in names if name not in ignored):
                if file.is_file(follow_symlinks=False):
                    path, stamp = str(file.relative_to(root)), stamp_of(file.stat())._asdict()
                    changed.append({"path": path, "stamp": stamp, "is_php": False, "why_not_parsed": None})
        yield {"is_first": True, "changed": changed, "removed": [], "folders": folders, "unlisted": {}}

    files = Files(str(root), listing)
    files.scan()
    return files
