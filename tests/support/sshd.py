"""A real sshd on loopback, with two Unix accounts in one group.

It runs in a mount namespace of its own, which is the only place where the accounts exist. So the
machine's own accounts, folders and permissions are never changed.
"""

import os
import shlex
import shutil
import socket
import stat
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

from tests.support.terminal import CFGTUI, Terminal
from tests.support.waiting import until

ACCOUNTS = {"cfgtui-a": 61001, "cfgtui-b": 61002}
"""The user id of each account, by name."""
GROUP = "cfgtui-team"
GROUP_ID = 61000

_SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")
_CHECKOUT = Path(__file__).parents[2]


def why_unavailable():
    """Return why this machine cannot run the server, or None if it can."""
    if not (_SSHD and shutil.which("ssh")):
        return "openssh-server is not installed"
    if os.geteuid() != 0 or not _can_unshare_mounts():
        return "making Unix accounts needs root and a mount namespace"
    return None


class Sshd:
    """Starts the server, and runs cfgtui through it on the project in `folder / "project"`."""

    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self._write_keys()
        self._write_accounts()
        self._write_config()
        self._make_project_folder()
        needed_folders = [folder, _CHECKOUT, Path(sys.prefix), Path(sys.base_prefix)]
        script = [
            f"mount --bind {_quote(folder / 'passwd')} /etc/passwd",
            f"mount --bind {_quote(folder / 'group')} /etc/group",
            "mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/sshd /run/old",
            *_commands_to_expose(needed_folders),
            f"exec {_SSHD} -De -f {_quote(folder / 'sshd_config')}",
        ]
        log_path = folder / "sshd.log"
        with log_path.open("w") as log:
            command = ["unshare", "--mount", "sh", "-ec", "\n".join(script)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        until(self._is_listening, timeout=20, explain=log_path.read_text)

    def close(self):
        """Stop the server."""
        self._process.terminate()
        self._process.wait()

    def run(self, account, *arguments):
        """Run a cfgtui command as `account`, check that it succeeds, and return its output."""
        command = [*self._ssh_command(account), self._remote_command(arguments)]
        process = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    def terminal(self, account, *arguments):
        """Start an interactive cfgtui command as `account`, and return its terminal."""
        ssh = self._ssh_command(account)
        return Terminal("-t", self._remote_command(arguments), size=(80, 24), program=ssh)

    def _remote_command(self, arguments):
        command = shlex.join([*CFGTUI, *map(str, arguments)])
        project = _quote(self.folder / "project")
        # Even the strictest umask must not shut the other account out of the project.
        return f"umask 077; LANG=C.UTF-8 CFGTUI_PROJECT={project} exec {command}"

    def _ssh_command(self, account):
        options = [
            "-oStrictHostKeyChecking=no",
            "-oUserKnownHostsFile=/dev/null",
            "-oLogLevel=ERROR",
            "-oBatchMode=yes",
            "-oIdentitiesOnly=yes",
        ]
        key = str(self.folder / "user")
        destination = f"{account}@127.0.0.1"
        return ("ssh", "-F", "none", "-i", key, "-p", str(self.port), *options, destination)

    def _write_keys(self):
        for name in ("host", "user"):
            command = ["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", self.folder / name]
            subprocess.run(command, check=True)
        # The server reads the authorised key with the permissions of the account that logs in.
        self.folder.chmod(0o755)
        (self.folder / "user.pub").chmod(0o644)

    def _write_accounts(self):
        """Write copies of the machine's account files, with the test accounts added."""
        accounts = "".join(f"{name}:*:{uid}:{uid}::/:/bin/sh\n" for name, uid in ACCOUNTS.items())
        (self.folder / "passwd").write_text(Path("/etc/passwd").read_text() + accounts)
        group = f"{GROUP}:x:{GROUP_ID}:{','.join(ACCOUNTS)}\n"
        (self.folder / "group").write_text(Path("/etc/group").read_text() + group)

    def _write_config(self):
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": self.folder / "host",
            "AuthorizedKeysFile": self.folder / "user.pub",
            "AllowUsers": " ".join(ACCOUNTS),
            "AuthenticationMethods": "publickey",
            "StrictModes": "no",
            "PidFile": "none",
        }
        lines = [f"{name} {value}\n" for name, value in settings.items()]
        (self.folder / "sshd_config").write_text("".join(lines))

    def _make_project_folder(self):
        """Make an empty folder that the first account owns."""
        project = self.folder / "project"
        project.mkdir()
        owner = next(iter(ACCOUNTS.values()))
        os.chown(project, uid=owner, gid=owner)

    def _is_listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True
        return False


def _can_unshare_mounts():
    return subprocess.run(["unshare", "--mount", "true"], check=False).returncode == 0


def _commands_to_expose(paths):
    """Yield the shell commands that let the test accounts reach these folders.

    A folder may lie inside one that other users cannot enter, such as /root. In the namespace,
    that parent is covered with an empty, public folder, and only the listed folders are mounted
    back into it.
    """
    paths_by_private_parent = {}
    for path in sorted({path.resolve() for path in paths}):
        private_parents = [
            parent for parent in path.parents if not parent.stat().st_mode & stat.S_IXOTH
        ]
        if private_parents:
            outermost = private_parents[-1]
            paths_by_private_parent.setdefault(outermost, []).append(path)
    for parent, inner_paths in paths_by_private_parent.items():
        yield f"mount --rbind {_quote(parent)} /run/old"
        yield f"mount --make-rprivate /run/old && mount -t tmpfs -o mode=755 tmpfs {_quote(parent)}"
        for path in inner_paths:
            original = "/run/old" / path.relative_to(parent)
            yield f"mkdir -p {_quote(path)} && mount --rbind {_quote(original)} {_quote(path)}"
        yield "umount --lazy /run/old"


def _quote(path):
    return shlex.quote(str(path))
