"""Keeping each wearer's parameters in two places, so that either may fail."""

from pathlib import Path

from redis import RedisError

from gaitloop.control.offsets import check_offsets
from gaitloop.control.stored import stored_parameters
from gaitloop.files import write_atomically
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Profile
from gaitloop.store.state import StateStore


class Keeper:
    def __init__(self, profiles_dir: Path, store: StateStore) -> None:
        self.disk_problem = ""
        self._profiles_dir, self._store = profiles_dir, store
        self._unsaved: dict[Path, Parameters] = {}

    def load(self, wearer_id: str, hardware: str) -> Parameters:
        """Raises InputError for a file that cannot be used, which must not be written over."""
        profile = Profile(self._profiles_dir, wearer_id)
        unsaved = self._unsaved.get(profile.impedance_file(hardware))
        return unsaved or stored_parameters(profile, hardware)

    def save(self, wearer_id: str, parameters: Parameters) -> None:
        file = Profile(self._profiles_dir, wearer_id).impedance_file(parameters.hardware)
        self._unsaved[file] = parameters
        self.retry()

    def retry(self) -> None:
        """Write to the profiles whatever a full disk refused."""
        self.disk_problem = ""
        for file, parameters in list(self._unsaved.items()):
            try:
                write_atomically(file, parameters.model_dump_json(indent=2).encode())
                del self._unsaved[file]
            except OSError as error:
                self.disk_problem = f"cannot save {file} ({error.strerror}); it keeps trying"

    def reconcile(self, wearer_id: str, parameters: Parameters) -> Parameters:
        """The newer of these and Redis's, which Redis then holds if it is up."""
        owner = f"{wearer_id}:{parameters.hardware}"
        try:
            stored = self._stored(owner)
            if stored and stored.version > parameters.version:
                return stored
            if stored is None or stored.version < parameters.version:
                self._store.put(owner, parameters)
        except RedisError:
            pass  # The profile holds them, and Redis catches up when it is back.
        return parameters

    def _stored(self, owner: str) -> Parameters | None:
        try:
            if stored := self._store.get(owner, Parameters):
                check_offsets(stored.offsets)
        except ValueError:
            return None
        return stored
