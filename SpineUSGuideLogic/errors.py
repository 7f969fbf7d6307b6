class InputError(Exception):
    """Something the user supplied cannot be used. The message names the cause, on one line for each.

    Example:
        >>> read_scan("missing.png")
        Traceback (most recent call last):
        InputError: missing.png: the file does not exist
    """
