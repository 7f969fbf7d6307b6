"""Names that only the holder of a key can trace back."""

import hmac
import json
import secrets
from pathlib import Path
from typing import Any

from ...errors import InputError
from ...io.atomic import replacing


class Key:
    """The same key gives the same pseudonyms, so a later export can be joined to an earlier one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        try:
            saved: Any = (
                json.loads(path.read_bytes()) if path.exists() else {"secret": secrets.token_hex(32), "names": {}}
            )
            self._secret, self._names = bytes.fromhex(saved["secret"]), dict(saved["names"])
        except (ValueError, KeyError, TypeError):
            raise InputError(f"{path}: it is not a key file. Name a key, or a file that does not exist yet") from None

    def pseudonym(self, kind: str, name: str, identity: str) -> str:
        """Equal identities get one pseudonym, which the key traces back to `name`."""
        digest = hmac.digest(self._secret, f"{kind} {identity}".encode(errors="surrogateescape"), "sha256")
        self._names[pseudonym := f"{kind}-{digest.hex()[:10]}"] = name
        return pseudonym

    def save(self) -> None:
        with replacing(self._path) as temporary:
            temporary.touch(0o600)
            saved = {"secret": self._secret.hex(), "names": self._names}
            temporary.write_text(json.dumps(saved, indent=1, ensure_ascii=False), "utf-8", "replace")
