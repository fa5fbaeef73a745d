"""Running a command as an ordinary user who may create no user namespace.

The limit is set inside a namespace that is made for the command, so nothing else on the machine is affected.
"""

_FORBID = 'echo 0 >/proc/sys/user/max_user_namespaces && exec setpriv --ambient-caps -all --inh-caps -all "$@"'
PREFIX = ["unshare", "--map-user=1000", "--map-group=1000", "--keep-caps", "sh", "-c", _FORBID, "sh"]
