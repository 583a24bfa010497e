import sys
from pathlib import Path

import pytest
from support.binding import preload_environment, sanitized
from support.product import ROOT, run

SUITES = ("abi", "film", "forks", "layers", "pushing", "questions", "running", "testing", "trouble")


@pytest.mark.skipif(not sanitized(), reason="only for a sanitized build; here those tests run directly")
def test_the_package_is_clean_under_address_sanitizer():
    environment = preload_environment() or pytest.skip("libparity links no shared AddressSanitizer runtime")
    files = [Path(__file__).with_name(f"test_python_{suite}.py") for suite in SUITES]
    files += [
        Path(__file__).with_name(name)
        for name in (
            "test_large_frames.py",
            "test_layer_verdicts.py",
            "test_patterns.py",
            "test_push_model.py",
            "test_question_options.py",
            "test_regression.py",
            "test_undecided.py",
        )
    ]
    command = (sys.executable, "-m", "pytest", "-p", "no:cacheprovider", "--capture=sys", *files)
    done = run(*command, env=environment, cwd=ROOT, timeout=900)
    assert "skipped" not in done.stdout
