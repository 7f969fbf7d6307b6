"""Keys that press buttons."""

from importlib import import_module


def test_a_held_key_decides_once(entry, monkeypatch):
    keys, now, pressed = import_module("SpineUSGuideLib.keys"), [0.0], []
    monkeypatch.setattr(keys, "monotonic", lambda: now[0])
    watched = keys.Keys(keys.key_buttons({"A": "Accept"}), pressed.append, deciding=["A"])
    watched.set_active(True)
    for now[0] in (0, 0.66, 0.7, 0.74, 0.78, 1.3, 2.2):  # held, and then pressed again
        watched._shortcuts[0].real.activated.emit()
    watched.close()
    assert pressed == ["A", "A"]
