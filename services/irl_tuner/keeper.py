"""Keeping each wearer's parameters in two places, so that either may fail."""

from pathlib import Path

from pydantic import ValidationError
from redis import RedisError

from gaitloop.control.offsets import check_offsets
from gaitloop.errors import InputError
from gaitloop.files import write_atomically
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Profile
from gaitloop.store.state import StateStore


class Keeper:
    def __init__(self, profiles_dir: Path, store: StateStore) -> None:
        self.disk_problem = ""
        self._profiles_dir, self._store = profiles_dir, store
        self._unsaved: dict[str, Parameters] = {}

    def load(self, wearer_id: str) -> Parameters:
        """Raises InputError for a file that cannot be used, which must not be written over."""
        if wearer_id in self._unsaved:
            return self._unsaved[wearer_id]
        file = Profile(self._profiles_dir, wearer_id).impedance_file
        try:
            parameters = Parameters.model_validate_json(file.read_bytes())
            check_offsets(parameters.offsets)
        except (FileNotFoundError, NotADirectoryError):
            return Parameters()
        except (OSError, ValueError) as error:
            invalid = isinstance(error, ValidationError)
            why = InputError.from_validation(error, "") if invalid else error  # type: ignore[arg-type]
            raise InputError(
                f"{file} is damaged, or from a newer gaitloop ({why}): mend it or move it away"
            ) from None
        return parameters

    def save(self, wearer_id: str, parameters: Parameters) -> None:
        self._unsaved[wearer_id] = parameters
        self.retry()

    def retry(self) -> None:
        """Write to the profiles whatever a full disk refused."""
        self.disk_problem = ""
        for wearer_id, parameters in list(self._unsaved.items()):
            file = Profile(self._profiles_dir, wearer_id).impedance_file
            try:
                write_atomically(file, parameters.model_dump_json(indent=2).encode())
                del self._unsaved[wearer_id]
            except OSError as error:
                self.disk_problem = f"cannot save {file} ({error.strerror}); it keeps trying"

    def reconcile(self, wearer_id: str, parameters: Parameters) -> Parameters:
        """The newer of these and Redis's, which Redis then holds if it is up."""
        try:
            stored = self._stored(wearer_id)
            if stored and stored.version > parameters.version:
                return stored
            if stored is None or stored.version < parameters.version:
                self._store.put(wearer_id, parameters)
        except RedisError:
            pass  # The profile holds them, and Redis catches up when it is back.
        return parameters

    def _stored(self, wearer_id: str) -> Parameters | None:
        try:
            if stored := self._store.get(wearer_id, Parameters):
                check_offsets(stored.offsets)
        except ValueError:
            return None
        return stored
