import sys
from types import SimpleNamespace

import pytest

from benchmarks import run
from benchmarks.harness import Row


@pytest.mark.parametrize(("agrees", "message"), [(True, None), (False, "Fails its check: work")])
def test_only_a_failed_answer_check_fails_the_benchmark(monkeypatch, capsys, agrees, message):
    slow = Row("work", "peer", target=2, ours=1, theirs=1, agrees=agrees, check="")
    monkeypatch.setitem(
        sys.modules, "benchmarks.rows.made_up", SimpleNamespace(rows=lambda: [slow])
    )
    monkeypatch.setattr(sys, "argv", ["run", "made_up"])
    if message is None:
        run.main()
        assert "not met" in capsys.readouterr().out
    else:
        with pytest.raises(SystemExit, match=message):
            run.main()
