"""Where the product keeps its own files."""

from pathlib import Path

_PACKAGE = Path(__file__).parent


def bundled(name: str) -> Path:
    """A top-level file or folder of the repository, which a wheel carries inside the package."""
    return _PACKAGE / name if (_PACKAGE / name).exists() else _PACKAGE.parent / name


def local_state(*parts: str) -> Path:
    """A path under `.tuva_dq/` in the working directory."""
    return Path.cwd().joinpath(".tuva_dq", *parts)


def write_whole(path: Path, content: bytes) -> None:
    """A reader sees the old file or the new one, never a part."""
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.partial")
    partial.write_bytes(content)
    partial.replace(path)


def create_local_state(*parts: str) -> Path:
    """Makes a folder under `.tuva_dq/`, which git must ignore because it can hold loaded records."""
    folder = local_state(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    local_state(".gitignore").write_text("*\n", encoding="utf-8")
    return folder
