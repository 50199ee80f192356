"""Tests that differ between two revisions: which they are, and running the old ones on both."""

import ast
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache
from pathlib import PurePosixPath

from howsure._run.git import Repository

Definition = ast.FunctionDef | ast.AsyncFunctionDef | ast.ClassDef
UNASKED = ("pytest_", "pytestmark", "setup", "teardown")  # Pytest uses names that begin so.


class ChangedFiles:
    """The old revision's files that the new one changes, and which of them it has taken back."""

    def __init__(self, old: Repository, new: Repository) -> None:
        self._checkout = new
        self._old, self._new = (tree.git("rev-parse", "HEAD") for tree in (old, new))
        self._source = cache(self._read)
        options = "-r", "-z", "--name-only", "--ignore-submodules", "--diff-filter=a"  # not added
        self.changed = {*new.git("diff-tree", *options, self._old, self._new).split("\0")} - {""}
        self.taken: set[str] = set()

    def _read(self, commit: str, file: str) -> str:
        """A file's text; nothing, if that commit lacks it."""
        return self._checkout.git("show", f"{commit}:{file}", allow=128)

    def take(self, paths: Sequence[str]) -> None:
        """Make these files or folders of the new checkout just what they are in the old."""
        self._checkout.restore(self._old, *paths)
        others = self._checkout.git("diff-index", "--cached", "-z", "--name-only", self._old)
        self.taken = self.changed - {*others.split("\0")}

    def take_pytests(self) -> None:
        """Take the old copy of each changed file that belongs to a pytest suite."""
        self.taken = {file for file in self.changed if self._of_the_suite(file)}
        self._restore(self._old, self.taken)

    def give_back(self, files: Collection[str]) -> None:
        """Let the new checkout have its own copies again."""
        self._restore(self._new, files)
        self.taken = self.taken - {*files}

    def _restore(self, commit: str, files: Collection[str]) -> None:
        if files:
            self._checkout.restore(commit, *(f":(literal){file}" for file in files))

    def _of_the_suite(self, file: str) -> bool:
        """Taking a file of the product would hide its changes, so a name alone is not enough."""
        path = PurePosixPath(file)
        if _in_a_folder_of_tests(path) or path.name == "conftest.py":
            return True
        if not (path.match("test_*.py") or path.match("*_test.py")):
            return False
        module = _parsed(self._source(self._old, file))
        return any(map(_is_test, ast.walk(module)))

    def edited(self, checks: Iterable[str], files: Collection[str]) -> list[str]:
        """The checks whose ids tell their files, and whose tests the changes to `files` touch."""
        if not files:
            return []
        nicknames = {
            name: file
            for file in sorted(files)
            for path in [PurePosixPath(file)]
            if _in_a_folder_of_tests(path)
            for name in (path.name, path.stem)
        }
        return [c for c in checks if self._differs(nicknames.get(c, c), files)]

    def _differs(self, check: str, files: Collection[str]) -> bool:
        file, names = _place(check, files)
        if not (file.endswith(".py") and names):
            return file in files
        conftests = [str(folder / "conftest.py") for folder in PurePosixPath(file).parents]
        if not any(each in files for each in [file, *conftests]):
            return False
        before = [self._source(self._old, each) for each in [file, *conftests]]
        after = [
            self._source(self._new if each in files else self._old, each)
            for each in [file, *conftests]
        ]
        return _substance(before, names) != _substance(after, names)


def _in_a_folder_of_tests(path: PurePosixPath) -> bool:
    return "tests" in path.parts[:-1] or path.parts[:-1][:1] == ("test",)


def _place(check: str, files: Collection[str]) -> tuple[str, list[str]]:
    """The file and the names in it, from an id as pytest or unittest writes it."""
    if check in files:
        return check, []
    parts = check.split(".")
    for end in range(1, len(parts) + 1):
        module = "/".join(parts[:end]) + ".py"
        if module in files and "::" not in check:
            return module, parts[end:]
    file, _, inside = check.partition("::")
    names = inside.partition("[")[0].split("::") if inside else []
    return str(PurePosixPath(file)), names


def _parsed(source: str) -> ast.Module:
    """What this Python cannot parse stands as one statement, so that any edit to it shows."""
    try:
        return ast.parse(source.encode(errors="surrogateescape"))
    except (SyntaxError, ValueError):
        return ast.Module([ast.Expr(ast.Constant([source]))], [])  # type: ignore[arg-type]


def _substance(sources: Sequence[str], names: Sequence[str]) -> list[str]:
    """A test, and all that it can reach by name in its file and its conftest.py files.

    Comments, layout, other tests and what only they use are left out.
    """
    modules = [_parsed(source) for source in sources]
    if "." in names[0]:
        return _doctest(modules[0], names[0].rpartition(".")[2])
    rest = [part for module in modules for part in _parts(module.body)]
    reached: list[ast.AST] = []
    wanted = {*names}
    while found := [part for part in rest if _needed(part, wanted)]:
        rest = [part for part in rest if part not in found]
        reached += found
        wanted |= {name for part in found for name in _mentioned(part)}
    return sorted(map(ast.dump, reached))


def _doctest(module: ast.Module, name: str) -> list[str]:
    """The docstrings of what has this name, and the module's."""
    owners = [n for n in ast.walk(module) if isinstance(n, Definition) and n.name == name]
    return [ast.get_docstring(owner) or "" for owner in owners] or [ast.get_docstring(module) or ""]


def _parts(body: Sequence[ast.stmt]) -> Iterator[ast.stmt]:
    """Statements, with each imported name and each test of a class as one of its own."""
    for statement in body:
        if isinstance(statement, ast.Import):
            yield from (ast.Import([alias]) for alias in statement.names)
        elif isinstance(statement, ast.ImportFrom):
            for alias in statement.names:
                yield ast.ImportFrom(statement.module, [alias], statement.level)
        elif isinstance(statement, ast.ClassDef):
            yield from _parts([each for each in statement.body if _is_test(each)])
            statement.body = [each for each in statement.body if not _is_test(each)]
            yield statement
        elif not _is_docstring(statement):
            yield statement


def _is_docstring(statement: ast.stmt) -> bool:
    value = statement.value if isinstance(statement, ast.Expr) else None
    return isinstance(value, ast.Constant) and isinstance(value.value, str)


def _is_test(node: ast.AST) -> bool:
    return isinstance(node, ast.FunctionDef | ast.AsyncFunctionDef) and node.name.startswith("test")


def _needed(statement: ast.stmt, wanted: set[str]) -> bool:
    """Whether it defines a wanted name, or may bear on every test."""
    defined = _defined(statement)
    if not defined or any(name in wanted or name.lower().startswith(UNASKED) for name in defined):
        return True
    decorators = statement.decorator_list if isinstance(statement, ast.FunctionDef) else []
    options = {
        node.arg for each in decorators for node in ast.walk(each) if isinstance(node, ast.keyword)
    }
    return not options.isdisjoint({"autouse", "name"})


def _defined(statement: ast.stmt) -> list[str]:
    if isinstance(statement, Definition):
        return [statement.name]
    if isinstance(statement, ast.Import | ast.ImportFrom):
        names = [(alias.asname or alias.name).partition(".")[0] for alias in statement.names]
        return [name for name in names if name != "*"]
    if isinstance(statement, ast.Assign):
        return [name for target in statement.targets for name in _mentioned(target)]
    return [*_mentioned(statement.target)] if isinstance(statement, ast.AnnAssign) else []


def _mentioned(node: ast.AST) -> Iterator[str]:
    """Names, and the arguments and strings by which a test asks for a fixture."""
    for each in ast.walk(node):
        if isinstance(each, ast.Name):
            yield each.id
        elif isinstance(each, ast.arg):
            yield each.arg
        elif isinstance(each, ast.Constant) and isinstance(each.value, str):
            yield each.value
