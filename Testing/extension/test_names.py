"""A class's name is enough to find it."""

import re
from collections import Counter
from pathlib import Path

ROOT = Path(__file__).parents[2]


def test_no_two_classes_of_the_product_share_a_name():
    sources = (path for folder in ("SpineUSGuide", "SpineUSGuideLogic") for path in (ROOT / folder).rglob("*.py"))
    counts = Counter(
        name for path in sources for name in re.findall(r"(?m)^ *class (\w+)[(:]", path.read_text("utf-8"))
    )
    assert counts["Guide"]
    assert [name for name, count in counts.items() if count > 1] == []
