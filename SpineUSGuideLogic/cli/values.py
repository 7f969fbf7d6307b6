"""What an option's text may be."""

from argparse import ArgumentTypeError

from ..io.tables import number_or_none


def number(text: str) -> float:
    if (value := number_or_none(text)) is None:
        raise ArgumentTypeError(f"{text!r} is not a number")
    return value


def positive(text: str) -> float:
    if (value := number(text)) <= 0:
        raise ArgumentTypeError(f"{text!r} is not a number above 0")
    return value


def spacing(text: str) -> tuple[float, ...]:
    parts = text.lower().split("x")
    if len(parts) > 3:
        raise ArgumentTypeError(f"{text!r} has more than three sizes")
    return tuple(map(positive, parts))


def whole(text: str) -> int:
    if not text.isdecimal() or int(text) >= 2**31:
        raise ArgumentTypeError(f"{text!r} is not a whole number from 0 to {2**31 - 1}")
    return int(text)


def port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise ArgumentTypeError(f"{text!r} is not a port from 0 to 65535")
    return int(text)


def address(text: str) -> tuple[str, int]:
    host, _, number = text.strip().rpartition(":")
    if not host:
        raise ArgumentTypeError(f"{text!r} is not HOST:PORT, such as localhost:18944")
    return host.strip("[]"), port(number)


def count(text: str) -> int:
    positive(text)
    return whole(text)
