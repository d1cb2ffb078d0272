"""What every front end does around the checker: find files, run them, and apply suppressions.

`arguments.open_runner` makes a `runner.Runner` for a command. It discovers files and checks them,
or one text, giving an `outcome.Report`; `compare` tells what is new and `reports` prints it.
"""

#: For `gc.set_threshold`. Nearly all that a check allocates lives on, so collections find little.
FEW_COLLECTIONS = (200_000, 50, 100)
