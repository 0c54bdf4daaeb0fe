"""Entry point, run by path. It finds its own package and the SDK without the import path."""

import gc
import importlib.util
import json
import os
import sys
from importlib import import_module
from types import ModuleType

_ARENA = os.path.dirname(os.path.dirname(os.path.dirname(__file__)))
_OWN = "_arena.sandbox.spawner"  # The underscore leaves every ordinary name free for the bot.


def load_package(name: str, folder: str) -> None:
    spec = importlib.util.spec_from_file_location(name, os.path.join(folder, "__init__.py"))
    assert spec is not None and spec.loader is not None
    sys.modules[name] = module = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(module)


def main() -> None:
    gc.disable()  # Imports make next to no garbage.
    config = json.loads(sys.argv[1])
    if importlib.util.find_spec("msgpack") is None:
        load_package("msgpack", config["msgpack"])
    load_package("arena_protocol", config["sdk"])
    sys.modules["_arena"] = ModuleType("_arena")  # The packages between are never loaded.
    load_package(_OWN, os.path.dirname(__file__))
    if config.get("driver"):
        _, *folders, _ = config["driver"][0].split(".")
        load_package(".".join(["_arena", *folders]), os.path.join(_ARENA, *folders))
    if config["shared"]:
        import_module(f"{_OWN}.sharing").offer(*config["shared"])
    start = import_module(f"{_OWN}.script" if "script" in config else f"{_OWN}.server")
    gc.enable()
    if "script" in config:
        how = config["startup"], config["watched"]
        start.run_script(config["script"], config["uses_sdk"], b"", *how)
    start.serve(config)


if __name__ == "__main__":
    main()
