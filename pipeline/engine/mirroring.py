"""Copying a folder's sources."""

import os
import threading
from collections.abc import Callable

from pipeline.engine.engine import Engine
from pipeline.engine.result import Result
from pipeline.errors import AssetError, from_os_error
from pipeline.files.names import folder_of
from pipeline.files.tree import LFS_POINTER
from pipeline.formats.placeholders import lfs_pointer
from pipeline.plan.jobs import Job
from pipeline.publish.publisher import Finished, Publisher
from pipeline.system.files import BINARY

# Files are published this many at a time, which is the most that a kill can waste.
BATCH = 256
# Two threads that copy small files fight over the GIL, and take longer than one.
_copying = threading.Lock()


class Copier:
    def __init__(
        self, engine: Engine, publisher: Publisher, await_writer: Callable[[str], None] | None
    ) -> None:
        self._engine = engine
        self._folders = engine.folders
        self._tree = engine.tree
        self._publisher = publisher
        self._await_writer = await_writer

    def copy(self, job: Job, result: Result) -> None:
        publisher, folder = self._publisher, folder_of(job.outputs[0])
        with _copying:
            os.makedirs(staging := self._folders.path(f"{self._folders.staging}/copies"), exist_ok=True)
            pairs = self._outdated(job)
            publisher.make_folder(folder)
            for start in range(0, len(pairs), BATCH):
                batch = []
                for number, (source, output) in enumerate(pairs[start : start + BATCH]):
                    try:
                        batch.append(self._stage(source, f"{staging}/{number}", output))
                    except AssetError as error:
                        result.errors.append(error)
                    except OSError as error:
                        if os.path.lexists(self._folders.path(source)):
                            result.errors.append(from_os_error(OSError(error.errno, error.strerror), source))
                        else:  # an editor's temporary file, gone since the scan
                            result.removed += publisher.remove(
                                filter(self._engine.records.ledger.get, [output])
                            )
                            self._tree.unsure.add(source)
                result.copied += publisher.publish(job.name, batch)
            if len(result.copied) < len(pairs):
                publisher.prune(folder)

    def _outdated(self, job: Job) -> list[tuple[str, str]]:
        try:
            return self._engine.outdated_copies(job)
        except OSError:  # copying names each file that cannot be read
            return list(zip(job.inputs, job.outputs, strict=True))

    def _stage(self, source: str, staged: str, output: str) -> Finished:
        if self._await_writer:
            self._await_writer(source)
        content = self._publisher.content(output)
        if content and content == self._tree.look(source)[1]:
            staged = ""
        else:
            descriptor = os.open(staged, os.O_WRONLY | os.O_CREAT | os.O_TRUNC | BINARY, 0o666)
            try:
                content = self._tree.read(source, copy_to=descriptor)[1]
            except OSError:
                os.ftruncate(descriptor, 0)  # on a full disk, leave room for the rest
                raise
            finally:
                os.close(descriptor)
        if content.endswith(LFS_POINTER):
            raise lfs_pointer(source)
        return Finished(staged, output, content)
