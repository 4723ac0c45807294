"""Says so when numba compiles, which it does once after each installation."""

import logging
from functools import cache


@cache
def announce_compiling() -> None:
    from numba.core import event

    @cache
    def tell() -> None:
        text = "Compiling for this computer. That takes about 15 s, once after installation."
        logging.getLogger("thrusterbench").warning(text)

    class Listener(event.Listener):  # type: ignore[misc]
        def on_start(self, _: object) -> None:
            tell()

        def on_end(self, _: object) -> None:
            pass

    event.register("numba:compile", Listener())
