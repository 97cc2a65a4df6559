# SPDX-License-Identifier: GPL-2.0
"""The plotting half of "sockgen report".

sockgen has read the files and worked out every number.  It gives them as one JSON
document on standard input, which model/report.h declares, and takes the page from
standard output.
"""
import json
import sys

# sockgen's own exit status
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

    text = page.render(results.Node(json.load(sys.stdin.buffer)))
    sys.stdout.buffer.write(text.encode())
    return 0


if __name__ == "__main__":
    sys.exit(main())
