"""Environment variables as dependencies. An idle `doit-assets build` imports this."""

import os

from pipeline.system.environment import as_listed

# A fixed hash seed orders sets alike in every build.
FOR_WORKERS = {"PYTHONHASHSEED": "0", "PYTHONUTF8": "1", "PYTHONUNBUFFERED": "1"}
# Importing numpy would start a thread for each core in each worker, and they spin for 0.1 s.
WORKERS_DEFAULTS = {"OPENBLAS_NUM_THREADS": "1"}
SET_ANEW = {"_", "PWD", "OLDPWD", "SHLVL", *FOR_WORKERS, *WORKERS_DEFAULTS}


def variable_hash(name: str, environment: dict[str, str] | None = None) -> str:
    """Of an environment variable's value, which may be a secret; for "", of the list of all names."""
    values = os.environ if environment is None else environment
    value = values.get(as_listed(name)) if name else "=".join(sorted(filter(is_lasting, values)))
    if value is None:
        return ""
    import xxhash

    return xxhash.xxh3_128_hexdigest(os.fsencode(value))


def is_lasting(variable: str) -> bool:
    """False for those that a shell or we ourselves set anew for each command."""
    name = as_listed(variable)
    return name not in SET_ANEW and not name.startswith("DOIT_ASSETS_")
