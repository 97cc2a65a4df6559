# SPDX-License-Identifier: GPL-2.0
"""The plotting half of "sockgen report".

sockgen has read and checked the files.  It gives their runs as one JSON document
on standard input, and takes the page from standard output.
"""
import json
import sys

# sockgen's own exit statuses
EXIT_USAGE = 2
EXIT_CANNOT_RUN = 4


def main() -> int:
    # This file must parse on any Python 3, so that sockgen can go on to the next.
    if sys.hexversion < 0x03090000:
        return EXIT_CANNOT_RUN
    try:
        import matplotlib.figure
    except ImportError:
        return EXIT_CANNOT_RUN
    import page
    import results

    try:
        text = page.render(results.Node(json.load(sys.stdin.buffer)))
    except results.UnknownKey as mistake:
        sys.stdout.buffer.write(str(mistake).encode())
        return EXIT_USAGE
    sys.stdout.buffer.write(text.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
