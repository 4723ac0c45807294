"""The process behind `preview_apart`."""

import os
import sys

if __name__ == "__main__":
    if sys.platform != "win32":
        os.nice(10)  # Before the imports: the run that is going on comes first.

    from bench.child import Parent
    from bench.planning.preview import preview

    parent = Parent()
    parent.reply(preview(*parent.job))
