import stat
import subprocess
import sys

import pytest
from cryptography import x509

from gaitloop.errors import InputError
from gaitloop.lab.keys import write_keys
from gaitloop.link import LinkSettings
from gaitloop.settings import Settings
from gaitloop.store.connection import connect
from tests.lab_kit import read_keys


def gaitloop(*arguments):
    command = [sys.executable, "-m", "gaitloop", *arguments]
    return subprocess.run(command, capture_output=True, text=True)


def test_keys_are_private_each_hosts_own_and_never_replaced_unasked(tmp_path):
    folder = tmp_path / "secrets"
    made = gaitloop("keys", "jetson.lab", "--out", folder)
    assert made.returncode == 0
    assert stat.S_IMODE(folder.stat().st_mode) == 0o700
    assert {stat.S_IMODE(file.stat().st_mode) for file in folder.glob("*.env")} == {0o600}
    certificate = x509.load_pem_x509_certificate((folder / "console/certificate.pem").read_bytes())
    names = certificate.extensions.get_extension_for_class(x509.SubjectAlternativeName).value
    assert names.get_values_for_type(x509.DNSName) == ["jetson.lab"]

    leg = read_keys(folder / "leg.env")
    elsewhere = made.stdout + "".join(
        (folder / f"{host}.env").read_text() for host in ("gpu-box", "treadmill")
    )
    for name in ("SECRET_KEY", "REDIS_PASSWORD", "REDIS_TLS_KEY"):
        assert leg[f"GAITLOOP_LINK_{name}"] not in elsewhere

    assert "--replace" in gaitloop("keys", "jetson.lab", "--out", folder).stderr
    assert read_keys(folder / "leg.env") == leg
    assert "another --out" in gaitloop("keys", "jetson.lab", "--out", tmp_path, "--replace").stderr
    assert gaitloop("keys", "jetson.lab", "--out", folder, "--replace").returncode == 0
    assert read_keys(folder / "leg.env") != leg


@pytest.mark.parametrize("address", ["192.0.2", "192.0.2.1:8751", "tcp://jetson", "a\nB=c", ""])
def test_keys_refuses_what_is_no_address(tmp_path, address):
    with pytest.raises(InputError, match="neither a host name nor"):
        write_keys(address, tmp_path / "secrets")
    assert not (tmp_path / "secrets").exists()


def test_a_damaged_key_is_refused_without_being_shown():
    with pytest.raises(ValueError, match="64 hexadecimal digits") as refusal:
        LinkSettings(secret_key="c0ffee")
    assert "c0ffee" not in str(refusal.value)


# `connect` opens nothing until it is used.
@pytest.mark.parametrize(
    "url", ["redis://:hush@192.0.2.1", "rediss://192.0.2.1", "redis://127.0.0.1.example", ":hush@a"]
)
def test_an_outside_redis_needs_tls_and_a_password(url):
    with pytest.raises(InputError) as refusal:
        connect(Settings(redis_url=url))
    assert "hush" not in str(refusal.value)


@pytest.mark.parametrize(
    ("url", "host"),
    [
        ("redis://localhost", "localhost"),
        ("redis://[::1]:7000", "::1"),
        ("unix:///run/redis.sock", None),
        ("rediss://:hush@192.0.2.1", "192.0.2.1"),
    ],
)
def test_a_local_or_guarded_redis_is_taken(url, host):
    assert connect(Settings(redis_url=url)).get_connection_kwargs().get("host") == host


@pytest.mark.parametrize(
    ("arguments", "reason"),
    [(["--set", "GAITLOOP_CPU"], "write NAME=VALUE"), ([], "no Docker engine answers")],
)
def test_swap_says_in_one_line_why_it_cannot(tmp_path, monkeypatch, arguments, reason):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/absent")
    swap = gaitloop("swap", "controller", *arguments)
    assert swap.returncode == 1
    (line,) = swap.stderr.splitlines()
    assert reason in line
