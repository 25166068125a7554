"""Names that users give to outputs."""


def check_output_name(name: str) -> None:
    """For a table's `name` that becomes a path, an output pattern and part of a URL."""
    if {"", ".", ".."} & {*name.split("/")} or {*name} & {*'*?#%:"<>|\\'} or not name.isprintable():
        raise ValueError(f'`name` must be a plain name for files, such as "game" or "ui/icons", not {name!r}')
