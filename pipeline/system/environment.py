"""The names of environment variables. An idle `doit-assets build` imports this."""

from pipeline.system.files import WINDOWS


def as_listed(variable: str) -> str:
    """The name under which `os.environ` lists it. Windows takes any letter case for the same variable."""
    return variable.upper() if WINDOWS else variable
