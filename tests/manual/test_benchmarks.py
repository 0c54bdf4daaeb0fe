import pkgutil
from importlib import import_module

import pytest

import benchmarks


@pytest.mark.parametrize("name", [each.name for each in pkgutil.iter_modules(benchmarks.__path__)])
def test_a_benchmark_imports_and_says_what_it_measures(name):
    assert import_module(f"benchmarks.{name}").__doc__
