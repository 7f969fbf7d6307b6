"""Names that only the holder of a key can trace back."""

import hmac
import json
from pathlib import Path
from secrets import token_hex
from typing import Any

from ...errors import parsing
from ...io.atomic import replacing
from ...io.tables import name_key
from ..cohort.naming import are_rivals


class Key:
    """The same key gives the same pseudonyms, so a later export can be joined to an earlier one."""

    def __init__(self, path: Path) -> None:
        self._path = path
        with parsing(f"{path}: it is not a key file. Name a key, or a file that does not exist yet"):
            saved: Any = json.loads(path.read_bytes()) if path.exists() else {"secret": token_hex(32), "names": {}}
            self._secret, self._names = bytes.fromhex(saved["secret"]), dict(saved["names"])
            self._sites: dict[str, dict[str, list[str]]] = dict(saved.get("sites", {}))  # by subject, with their files

    def pseudonym(self, kind: str, name: str, identity: str) -> str:
        """Equal identities get one pseudonym, which the key traces back to `name`."""
        digest = hmac.digest(self._secret, f"{kind} {identity}".encode(errors="surrogateescape"), "sha256")
        self._names[pseudonym := f"{kind}-{digest.hex()[:10]}"] = name
        return pseudonym

    def subject(self, name: str, site: str, files: set[str]) -> str:
        """P01 of Leeds is not P01 of York, unless one of the `files`, known by its content, has only been moved."""
        sites = self._sites.setdefault(name_key(name), {})
        same = [one for one in sites if files & set(sites[one])] or [one for one in sites if not are_rivals(one, site)]
        site = same[0] if same else site
        sites[site] = sorted(files.union(sites.get(site, ())))
        name = name if site == next(iter(sites)) else f"{site} {name}"
        return self.pseudonym("subject", name, name_key(name))

    def save(self) -> None:
        with replacing(self._path) as temporary:
            temporary.touch(0o600)
            saved = {"secret": self._secret.hex(), "names": self._names, "sites": self._sites}
            temporary.write_text(json.dumps(saved, indent=1, ensure_ascii=False), "utf-8", "replace")
