"""The folder in which one coordinator and its workers meet. runtime/farm/job_folder.h has the rest of the job's."""
import contextlib
import datetime
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec

from gyre._errors import Error

DAY = 86400


def _read_patience() -> float:
    text = os.environ.get("GYRE_FARM_PATIENCE") or "20"
    with contextlib.suppress(ValueError):
        if 0 < float(text) <= DAY:
            return float(text)
    raise Error(f"error: $GYRE_FARM_PATIENCE must be a number of seconds above 0 and up to {DAY}, not {text!r}")


PATIENCE = _read_patience()  # The seconds of silence after which a peer is lost.


@dataclass(frozen=True)
class Session:
    path: Path

    @staticmethod
    def find(root: Path) -> "Session | None":
        """The one whose coordinator listens, in what the user calls the job's folder."""
        return next((Session(contact.parent) for contact in root.glob("gyre-farm/session-*/contact")), None)

    @property
    def job(self) -> Path:
        return self.path.parent

    @property
    def root(self) -> Path:
        return self.job.parent

    @property
    def key(self) -> Path:
        """With its certificate, which is also the only authority."""
        return self.path / "key.pem"

    def create_key(self) -> None:
        # Where typeshed is installed, its stubs lack the key's private_bytes.
        key: Any = ec.generate_private_key(ec.SECP256R1())
        name = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "gyre farm")])
        # The key's life is the job's, and the hosts' clocks should have no say.
        certificate = x509.CertificateBuilder(
            name, name, key.public_key(), x509.random_serial_number(), datetime.datetime(1970, 1, 2),
            datetime.datetime(9999, 1, 1)).sign(key, hashes.SHA256())
        pem = serialization.Encoding.PEM
        with open(os.open(self.key, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as file:
            file.write(key.private_bytes(pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()))
            file.write(certificate.public_bytes(pem))

    def announce(self, addresses: list[str]) -> None:
        unfinished = self.path / "contact.next"
        unfinished.write_text("\n".join([str(PATIENCE), *addresses]) + "\n")
        unfinished.rename(self.path / "contact")

    def contact(self) -> tuple[float, list[str]]:
        """The coordinator's patience and addresses."""
        patience, *addresses = (self.path / "contact").read_text().split()
        return float(patience), addresses
