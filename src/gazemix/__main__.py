"""`python -m gazemix`."""

import sys
from pathlib import Path

if __name__ == "__main__":
    # `-m` puts the working folder on the path. It may be a study's, whose files must never run as code.
    if sys.path[0] == str(Path.cwd()):
        del sys.path[0]

    from gazemix.cli import main

    main()
