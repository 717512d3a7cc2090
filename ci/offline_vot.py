"""The stock `vot` command, without the update check that it otherwise sends to GitHub."""

import vot

vot.check_updates = lambda: (False, None)

if __name__ == "__main__":
    from vot.utilities.cli import main

    main()
