"""Which tests cannot apply to a system, and the short sets that CI runs once more elsewhere.

A test is named by any part of its id, such as a file's name or the start of a function's.
"""

import sys

NOT_HERE = "not for this system: "

# For each reason, the tests that need it.
ONLY_ON_LINUX = {
    "it needs a disk in memory": ["test_outputs_may_lie_on_another_volume", "test_a_full_disk"],
    "elsewhere all names are Unicode": ["test_a_name_that_is_not_unicode"],
}
NOT_ON_WINDOWS = {
    "it needs a POSIX shell": ["test_tools_are_found_in_order"],
    "it needs Make": ["Unix Makefiles"],
    "its frozen records were made on Linux, and Windows names their folders otherwise": [
        "test_a_project_that_the_first_release_built",
        "test_a_ledger_of_format_1",
    ],
    "Windows cannot hold its files' names": ["test_names_that_windows_cannot_hold"],
    "Windows cannot fork": ["os.fork()"],
}
ONLY_ON_WINDOWS = {"it tests what Windows alone does": ["test_windows.py"]}

SETS = {}


def why_not_here(test):
    tables = [ONLY_ON_LINUX] * (sys.platform != "linux")
    tables.append(NOT_ON_WINDOWS if sys.platform == "win32" else ONLY_ON_WINDOWS)
    reasons = (reason for table in tables for reason, names in table.items() if _is_among(test, names))
    return next(reasons, None)


def is_in(chosen, test):
    return _is_among(test, SETS[chosen])


def _is_among(test, names):
    return any(name in test for name in names)
