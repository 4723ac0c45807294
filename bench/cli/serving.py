"""`simulate`: the emulators on 127.0.0.1, for as long as the user wants them."""

import io
import time
from pathlib import Path

from ruamel.yaml import YAML

from bench.cli.output import print_error, print_json, stderr, stdout
from bench.interrupts import stop_on_signals
from bench.setup.benchfile import Bench, load_bench
from bench.setup.emulation import rig_arguments
from bench.whole_file import whole_file
from scenarios.document import match_word
from scenarios.errors import InputError, Where

_HEADING = "# Written by `thrusterbench simulate`. The addresses last until that command ends.\n"


def serve_until_stopped(source: str, out: Path, seed: int, as_json: bool) -> int:
    from instruments.simulated.server import serve

    try:
        bench = load_bench(source)
        if bench.simulation is None:
            raise InputError("has no 'simulation' section to serve", Where(bench.file))
        if out.exists() and not out.read_bytes().startswith(_HEADING.strip().encode()):
            raise InputError("exists, and would be lost. Choose another name", Where(str(out)))
        with serve(*rig_arguments(bench), seed) as server, stop_on_signals(len) as received:
            addresses = dict(server.addresses)
            with whole_file(out) as file:
                file.write(pointing_at(bench, addresses).encode())
            if as_json:
                print_json({"source": source, "file": str(out), "simulated": True, **addresses})
            for role, address in () if as_json else addresses.items():
                stdout.print(f"{role:7} {address} (simulated)")
            stderr.print(f"Use --bench {out}. Ctrl-C ends the emulators.")
            while not received:
                time.sleep(0.1)
    except OSError as error:
        return print_error(source, InputError(str(error.strerror), Where(str(out))), as_json)
    except InputError as error:
        return print_error(source, error, as_json)
    return 0


def pointing_at(bench: Bench, addresses: dict[str, str]) -> str:
    yaml = YAML()
    document = yaml.load(bench.text)
    del document[match_word("simulation", document)]
    document["simulated"] = True
    for key, address in addresses.items():
        entry = document
        for part in key.split("/"):
            entry = entry[match_word(part, entry)]
        entry["address"] = address
    if bench.model:
        document[match_word("model", document)] = str(bench.model.resolve())
    yaml.width = 200
    yaml.dump(document, text := io.StringIO())
    return _HEADING + text.getvalue()
