"""Reading a wearer's parameters from their profile."""

from pydantic import ValidationError

from gaitloop.control.offsets import check_offsets
from gaitloop.errors import InputError
from gaitloop.messages.tuning import Parameters
from gaitloop.profile import Profile


def stored_parameters(profile: Profile, hardware: str) -> Parameters:
    """No offsets if there is no file; InputError if there is one that cannot be used."""
    file = profile.impedance_file(hardware)
    try:
        parameters = Parameters.model_validate_json(file.read_bytes())
        check_offsets(parameters.offsets)
        if parameters.hardware == hardware:
            return parameters
        why = f"it is for the {parameters.hardware} leg"
    except (FileNotFoundError, NotADirectoryError):
        return Parameters(hardware=hardware)
    except ValidationError as error:
        why = str(InputError.from_validation(error, ""))
    except (OSError, InputError) as error:
        why = str(error)
    raise InputError(f"{file} cannot be used ({why}): mend it or move it away")
