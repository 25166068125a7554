"""An option without `allowed` may hold a secret, and a report is often kept where many can read it."""

import re
from typing import Any

import msgspec

from pipeline.plan.jobs import task_safe
from pipeline.report.survey import Survey
from pipeline.settings.options import Options

# A shorter value is no secret, and would be found in many a word.
SHORTEST_HIDDEN = 4


def without_free_text(survey: Survey, options: Options) -> Survey:
    """With `{NAME}` for each such value, in messages, paths and the names of tasks."""
    names = {
        spelling: name
        for name, value in options.values.items()
        if not options.allowed[name] and len(value) >= SHORTEST_HIDDEN
        for spelling in (value, task_safe(value))
    }
    if not names:
        return survey
    values = re.compile("|".join(map(re.escape, sorted(names, key=len, reverse=True))))

    def hidden(data: Any) -> Any:
        if isinstance(data, str):
            return values.sub(lambda found: f"{{{names[found[0]]}}}", data)
        if isinstance(data, list):
            return list(map(hidden, data))
        if isinstance(data, dict):
            return {hidden(key): hidden(value) for key, value in data.items()}
        if isinstance(data, msgspec.Struct):
            fields = msgspec.structs.asdict(data)
            fields.pop("folder", None)  # a word of ours, as the keys of `options` and `folders` are
            return msgspec.structs.replace(data, **{name: hidden(value) for name, value in fields.items()})
        return data

    result: Survey = hidden(survey)
    result.options = survey.options
    result.folders = {role: hidden(path) for role, path in survey.folders.items()}
    return result
