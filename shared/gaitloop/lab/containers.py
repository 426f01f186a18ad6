"""A swap among the containers of a compose project."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from typing import Any

import docker
from docker.errors import APIError, DockerException, ImageNotFound
from docker.models.containers import Container
from pydantic import ValidationError

from gaitloop.errors import InputError
from gaitloop.lab.swap import Condition, Swap
from gaitloop.messages.leg import Health

_PROJECT, _SERVICE = "com.docker.compose.project", "com.docker.compose.service"
_FROM_THE_IMAGE = ("Cmd", "Entrypoint", "WorkingDir")
_SUFFIX = "-candidate"


class Running:
    def __init__(self, container: Container) -> None:
        self.container = container

    def start(self) -> None:
        try:
            self.container.start()
        except APIError as error:
            raise InputError(f"cannot start: {error.explanation}") from None

    def stop(self) -> None:
        self.container.stop()

    def condition(self) -> Condition:
        """By the container's own health check, run now."""
        self.container.reload()
        if self.container.status != "running":
            words = self.container.logs(tail=1).decode(errors="replace").strip()
            code = self.container.attrs["State"]["ExitCode"]
            return Condition(False, words or f"exit code {code}", ended=True)
        kind, *check = self.container.attrs["Config"]["Healthcheck"]["Test"]
        try:
            code, output = self.container.exec_run(
                ["sh", "-c", *check] if kind == "CMD-SHELL" else check
            )
        except APIError:  # It has just ended.
            return Condition(False)
        with suppress(ValidationError):
            health = Health.model_validate_json(output)
            return Condition(code == 0, health.detail, health)
        return Condition(code == 0, output.decode(errors="replace").strip())


def swap_containers(
    project: str,
    service: str,
    image: str | None,
    variables: Mapping[str, str],
    patience_s: float,
    probation_s: float,
    say: Callable[[str], None],
) -> None:
    """Each container of the service in turn. `image` None is the same tag, as it is built now."""
    try:
        client = docker.from_env(timeout=round(patience_s) + 30)
        labels = [f"{_PROJECT}={project}", "com.docker.compose.oneoff=False"]
        olds = client.containers.list(all=True, filters={"label": labels})
    except DockerException:
        raise InputError(
            "no Docker engine answers: a swap needs the stack of `docker compose up`. Beside "
            "`gaitloop run`, start the new one by hand, and it takes over"
        ) from None
    try:
        for old in _of_service(olds, project, service):
            new = _create_like(client, old, image or old.attrs["Config"]["Image"], variables)
            alone = service == "redis" or old.attrs["HostConfig"]["PortBindings"]
            try:
                Swap(
                    service, Running(old), Running(new), not alone, patience_s, probation_s, say
                ).run()
            except BaseException:
                new.remove(force=True)
                raise
            new.update(restart_policy=old.attrs["HostConfig"]["RestartPolicy"])
            old.remove()
            new.rename(old.name)
            say(f"swapped {old.name}")
    except APIError as error:
        raise InputError(f"Docker refused: {error.explanation}") from None


def _of_service(containers: list[Container], project: str, service: str) -> list[Container]:
    if not containers:
        raise InputError(f"compose runs no project {project!r}: start it, or pass --project")
    found = [each for each in containers if each.labels[_SERVICE] == service]
    if not found:
        names = ", ".join(sorted({each.labels[_SERVICE] for each in containers} - {"sensor"}))
        raise InputError(f"{project} has no service {service!r}: try {names}")
    for each in found:
        if each.name.endswith(_SUFFIX):
            raise InputError(f"another swap is under way: if not, run `docker rm -f {each.name}`")
    return found


def _create_like(
    client: docker.DockerClient, old: Container, image: str, variables: Mapping[str, str]
) -> Container:
    """With all that compose gave the old container, and nothing that its image did."""
    try:
        client.images.get(image)
    except ImageNotFound:
        raise InputError(f"there is no image {image} on this host: build or pull it") from None
    config, inherited = old.attrs["Config"], old.image.attrs["Config"]
    given = dict(
        each.partition("=")[::2] for each in config["Env"] if each not in (inherited["Env"] or ())
    )
    networks = old.attrs["NetworkSettings"]["Networks"]
    new: dict[str, Any] = {
        **config,
        **{key: None for key in _FROM_THE_IMAGE if config.get(key) == inherited.get(key)},
        "Image": image,
        "Hostname": "",
        "MacAddress": "",
        "Env": [f"{name}={value}" for name, value in {**given, **variables}.items()],
        # Until it has proved itself, an end must show as one.
        "HostConfig": {**old.attrs["HostConfig"], "RestartPolicy": {"Name": "no"}},
        "NetworkingConfig": {
            "EndpointsConfig": {
                name: {"Aliases": endpoint["Aliases"]} for name, endpoint in networks.items()
            }
        },
    }
    created = client.api.create_container_from_config(new, name=f"{old.name}{_SUFFIX}")
    return client.containers.get(created["Id"])
