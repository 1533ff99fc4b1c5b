"""`python -m dsl COMMAND`."""

import os
import sys

if __name__ == "__main__":
    # `-m` puts the working folder first, where a user's inference.py or random.py would shadow ours.
    if not sys.flags.safe_path and sys.path[0] != __file__.rsplit(os.sep, 2)[0]:
        del sys.path[0]

    from dsl.commands import run_process

    run_process()
