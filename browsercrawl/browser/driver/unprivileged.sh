#!/bin/sh
# Starts Chromium as another user, for which Playwright has no option. confinement.py sets the variables.
# The profile folder that Playwright names is root's, and Chromium reads only the last of each switch.
exec "$LAUNCH_PYTHON" -I -S -c '
import os, sys
program, user = os.environ["LAUNCH_PROGRAM"], int(os.environ["LAUNCH_USER"])
environment = {name: value for name, value in os.environ.items() if not name.startswith("LAUNCH_")}
os.setgroups([])
os.setgid(user)
os.setuid(user)
os.chdir(environment["HOME"])
os.execve(program, [program, *sys.argv[1:], "--user-data-dir=" + environment["HOME"] + "/profile"], environment)
' "$@"
