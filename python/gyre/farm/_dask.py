"""Dask, set up so that it opens one port, with mutual TLS, on the addresses that it is given, and says nothing."""
import logging
import warnings
from typing import Any

import dask
import distributed

from gyre.farm._session import Session

REPORTS = "gyre"  # The topic of the events that tell of a batch.


def configure(session: Session, patience: float) -> distributed.Security:
    logging.disable()
    warnings.simplefilter("ignore")
    settings: dict[str, object] = {
        "scheduler.worker-ttl": f"{patience}s",
        "scheduler.idle-timeout": None,
        "scheduler.work-stealing": False,
        "scheduler.active-memory-manager.start": False,
        "scheduler.http.routes": [],
        "scheduler.preload": [],
        "worker.http.routes": [],
        "worker.preload": [],
        "worker.lifetime.duration": None,
        "worker.profile.enabled": False,
        "worker.use-file-locking": False,
        "admin.tick.interval": "5s",
        "admin.tick.cycle": "5s",
        "admin.system-monitor.interval": "5s",
        "comm.timeouts.connect": f"{3 * patience}s",
        "comm.timeouts.tcp": f"{max(3 * patience, 30)}s",
    }
    dask.config.set({f"distributed.{name}": value for name, value in settings.items()})
    key = str(session.key)
    files: dict[str, Any] = {f"tls_{role}_{part}": key
                             for role in ("scheduler", "worker", "client") for part in ("cert", "key")}
    return distributed.Security(require_encryption=True, tls_ca_file=key, **files)  # type: ignore[no-untyped-call]


class WithoutHttp:
    """Dask has no setting that keeps its HTTP port closed."""

    def start_http_server(self, *_: Any, **__: Any) -> None:
        pass


class Scheduler(WithoutHttp, distributed.Scheduler):
    pass
