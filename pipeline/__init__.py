"""The public API: all that a generator module needs."""

TYPE_CHECKING = False
if TYPE_CHECKING:
    from pipeline.errors import AssetError
    from pipeline.plan.project import Project
    from pipeline.rule import Rule
    from pipeline.table import Table

__all__ = ["AssetError", "Project", "Rule", "Table"]

_HOMES = {"AssetError": "errors", "Project": "plan.project", "Rule": "rule", "Table": "table"}


def __getattr__(name: str) -> object:
    # Loaded on first use, because an idle `doit-assets build` cannot afford these imports.
    if name not in _HOMES:
        raise AttributeError(f"module 'pipeline' has no attribute {name!r}")
    return getattr(__import__(f"pipeline.{_HOMES[name]}", fromlist=[name]), name)
