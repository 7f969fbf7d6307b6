"""What an option's text may be."""

from argparse import ArgumentTypeError
from functools import partial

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


def whole(text: str, least: int = 0, most: int = 2**31 - 1) -> int:
    if not (text.isdecimal() and least <= int(text) <= most):
        raise ArgumentTypeError(f"{text!r} is not a whole number from {least} to {most}")
    return int(text)


count, port = partial(whole, least=1), partial(whole, most=65535)


def address(text: str) -> tuple[str, int]:
    host, _, number = text.strip().rpartition(":")
    if not host:
        raise ArgumentTypeError(f"{text!r} is not HOST:PORT, such as localhost:18944")
    return host.strip("[]"), port(number)
