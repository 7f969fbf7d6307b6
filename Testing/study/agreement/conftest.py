import json

import pytest

from SpineUSGuideLogic.cli.main import main


@pytest.fixture
def agree(tmp_path, capsys):
    def run(summary, reference, *options):
        (tmp_path / "summary.csv").write_text(summary, "utf-8")
        path = reference
        if isinstance(reference, str | bytes):
            path = tmp_path / "needle.csv"
            path.write_bytes(reference if isinstance(reference, bytes) else reference.encode())
        status = main(["agreement", str(tmp_path / "summary.csv"), str(path), "--json", *map(str, options)])
        out, err = capsys.readouterr()
        run.said = err
        return err if status else json.loads(out)

    return run
