class InputError(Exception):
    """Something the user supplied cannot be used. The message names the cause, on one line for each."""
