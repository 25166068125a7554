"""`[cluster]`, and the environment variables through which one machine departs from it."""

import os
import re
from typing import Annotated

import msgspec

from pipeline.errors import AssetError
from pipeline.settings.document import Document, Place

PLACE = Place("cluster")
VARIABLE = "DOIT_ASSETS_CLUSTER_"
ADDRESS = r"(tls|tcp)://([\w.-]+|\[[0-9a-fA-F:.]+\])(?::(\d{1,5}))?/?"
LOOPBACK = r"(?i)localhost|127(\.\d{1,3}){3}|::1"
DASKS_PORT = 8786


class ClusterSettings(msgspec.Struct, forbid_unknown_fields=True):
    address: str = ""
    local: Annotated[int, msgspec.Meta(ge=0)] | None = None
    insecure: bool = False
    max_rules: Annotated[int, msgspec.Meta(gt=0, le=8192)] = 256
    timeout: Annotated[float, msgspec.Meta(gt=0, le=3600)] = 30

    def scheduler(self) -> tuple[str, str, int]:
        """The protocol, the host and the port."""
        parts = re.fullmatch(ADDRESS, self.address.strip())
        if parts is None or int(parts[3] or 0) > 65535:
            raise AssetError("this is not a scheduler's address", remedy='Write it as "tls://HOST:PORT".')
        return parts[1], parts[2].strip("[]"), int(parts[3] or DASKS_PORT)


def read_cluster_settings(document: Document) -> ClusterSettings:
    settings = document.convert(document.tables.get("cluster", {}), ClusterSettings, PLACE)
    if local := os.environ.get(f"{VARIABLE}LOCAL"):
        if not local.isdecimal():
            raise AssetError(
                f"{VARIABLE}LOCAL: {local!r} is not a number of workers", remedy="Use 0 or more."
            )
        settings.local = int(local)
    given = os.environ.get(f"{VARIABLE}ADDRESS")
    settings.address = settings.address if given is None else given
    try:
        if settings.address:
            _refuse_plain_text(settings)
    except AssetError as error:
        if given:
            raise AssetError(f"{VARIABLE}ADDRESS: {error.message}", remedy=error.remedy) from None
        raise document.error(PLACE, f"[cluster] address: {error.message}", error.remedy, "address") from None
    return settings


def _refuse_plain_text(settings: ClusterSettings) -> None:
    protocol, host, _ = settings.scheduler()
    if protocol == "tcp" and not (settings.insecure or re.fullmatch(LOOPBACK, host)):
        remedy = "Use tls://. On a network where you trust everyone, set insecure = true in [cluster]."
        raise AssetError(f"tcp:// would send your sources and code to {host} unencrypted", remedy=remedy)
