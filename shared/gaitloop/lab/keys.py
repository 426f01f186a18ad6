"""Making the keys of every host at once: a file of environment variables for each."""

import base64
import ipaddress
import os
import re
import secrets
from datetime import UTC, datetime
from pathlib import Path

import zmq
from cryptography import x509
from cryptography.hazmat.primitives import hashes, serialization
from cryptography.hazmat.primitives.asymmetric import ec
from zmq.utils import z85

from gaitloop.errors import InputError

HOSTS = ("leg", "gpu-box", "treadmill")
CONSOLE_FOLDER = "console"


def write_keys(leg_address: str, folder: Path, replace: bool = False) -> None:
    if folder.exists() and any(folder.iterdir()) and not (replace and _holds_keys(folder)):
        advice = "pass --replace to void them" if _holds_keys(folder) else "choose another --out"
        raise InputError(f"{folder} already holds files: {advice}")
    name = _subject_name(leg_address)
    files = {
        f"{host}.env": "".join(f"GAITLOOP_{key}={value}\n" for key, value in variables.items())
        for host, variables in _variables(leg_address, name).items()
    }
    certificate, key = _certificate(name)
    for_console = {"certificate.pem": certificate, "key.pem": key, "token": secrets.token_urlsafe()}

    folder.mkdir(parents=True, exist_ok=True)
    folder.chmod(0o700)
    for file, text in files.items():
        _write(folder / file, text, 0o600)
    # Mounted into a container of another user; on this host the folder above shields them.
    (folder / CONSOLE_FOLDER).mkdir(exist_ok=True)
    (folder / CONSOLE_FOLDER).chmod(0o755)
    for file, text in for_console.items():
        _write(folder / CONSOLE_FOLDER / file, text, 0o644)
    if os.geteuid() == 0:  # As in a container: compose must read them as the checkout's owner.
        owner = folder.absolute().parent.stat()
        for path in (folder, *folder.rglob("*")):
            os.chown(path, owner.st_uid, owner.st_gid)


def _holds_keys(folder: Path) -> bool:
    return (folder / "leg.env").exists()


def _write(path: Path, text: str, mode: int) -> None:
    path.write_text(text)
    path.chmod(mode)


def _variables(leg_address: str, name: x509.GeneralName) -> dict[str, dict[str, str]]:
    public, secret = {}, {}
    for host in HOSTS:
        public[host], secret[host] = (z85.decode(key).hex() for key in zmq.curve_keypair())
    # Compose and the shell read a value alike only if it is one plain word.
    certificate, key = (base64.b64encode(pem.encode()).decode() for pem in _certificate(name))
    trainer_password = secrets.token_hex()
    outside = {"LEG_ADDRESS": leg_address, "LINK_LEG_KEY": public["leg"]}
    return {
        "leg": {
            "CONSOLE_NAME": leg_address,
            "LINK_SECRET_KEY": secret["leg"],
            "LINK_GPU_BOX_KEY": public["gpu-box"],
            "LINK_TREADMILL_KEY": public["treadmill"],
            "LINK_REDIS_PASSWORD": secrets.token_hex(),
            "LINK_REDIS_TRAINER_PASSWORD": trainer_password,
            "LINK_REDIS_CERTIFICATE": certificate,
            "LINK_REDIS_TLS_KEY": key,
        },
        "gpu-box": {
            **outside,
            "LINK_SECRET_KEY": secret["gpu-box"],
            "LINK_REDIS_PASSWORD": trainer_password,
            "LINK_REDIS_CERTIFICATE": certificate,
        },
        "treadmill": {**outside, "LINK_SECRET_KEY": secret["treadmill"]},
    }


def _subject_name(address: str) -> x509.GeneralName:
    if re.fullmatch(r"(?=.*[A-Za-z])\w[\w-]*(\.[\w-]+)*", address, re.ASCII):
        return x509.DNSName(address)
    try:
        return x509.IPAddress(ipaddress.IPv4Address(address))
    except ValueError:
        raise InputError(
            f"{address!r} is neither a host name nor an IPv4 address: "
            "give the leg's host as others reach it, such as 192.168.1.20"
        ) from None


def _certificate(name: x509.GeneralName) -> tuple[str, str]:
    """Self-signed, and its key, as PEM. It is good at any date: a Jetson has no clock battery."""
    key = ec.generate_private_key(ec.SECP256R1())
    subject = x509.Name([x509.NameAttribute(x509.NameOID.COMMON_NAME, "gaitloop")])
    certificate = (
        x509.CertificateBuilder(subject, subject, key.public_key(), x509.random_serial_number())
        .not_valid_before(datetime(1970, 1, 1, tzinfo=UTC))
        .not_valid_after(datetime(9999, 12, 31, tzinfo=UTC))
        .add_extension(x509.SubjectAlternativeName([name]), critical=False)
        .add_extension(x509.ExtendedKeyUsage([x509.OID_SERVER_AUTH]), critical=False)
        .sign(key, hashes.SHA256())
    )
    pem = serialization.Encoding.PEM
    private = key.private_bytes(
        pem, serialization.PrivateFormat.PKCS8, serialization.NoEncryption()
    )
    return certificate.public_bytes(pem).decode(), private.decode()
