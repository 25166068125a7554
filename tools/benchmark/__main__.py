"""Times doit-assets beside its peers: `python3 tools/run.py python -m tools.benchmark [SUITE ...]`."""

import importlib
import os
import pkgutil
import sys
import tempfile
from pathlib import Path

SUITES = [module.name for module in pkgutil.iter_modules([str(Path(__file__).parent / "suites")])]

# An installed wheel has its bytecode, so the checkout must be allowed to keep its own.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)

if unknown := set(sys.argv[1:]) - set(SUITES):
    sys.exit(f"error: no suite {', '.join(unknown)}; there are {', '.join(SUITES)}")
for name in sys.argv[1:] or SUITES:
    print(f"\n## {name}", flush=True)
    with tempfile.TemporaryDirectory(prefix="benchmark-") as folder:
        importlib.import_module(f"tools.benchmark.suites.{name}").run(Path(folder))
