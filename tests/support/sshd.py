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
GROUP, GROUP_ID = "cfgtui-team", 61000

_SSHD = shutil.which("sshd", path=f"{os.defpath}:/usr/sbin")
_CHECKOUT = Path(__file__).parents[2]


def why_unavailable():
    if not (_SSHD and shutil.which("ssh")):
        return "openssh-server is not installed"
    if os.geteuid() or subprocess.run(["unshare", "--mount", "true"], check=False).returncode:
        return "making Unix accounts needs root and a mount namespace"
    return None


class Sshd:
    def __init__(self, folder):
        self.folder = folder
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        for key in ("host", "user"):
            subprocess.run(
                ["ssh-keygen", "-qN", "", "-t", "ed25519", "-f", folder / key], check=True
            )
        self._write_files()
        script = [
            f"mount --bind {_quoted(folder / 'passwd')} /etc/passwd",
            f"mount --bind {_quoted(folder / 'group')} /etc/group",
            "mount -t tmpfs -o mode=755 tmpfs /run && mkdir /run/sshd /run/old",
            *_ways_to([folder, _CHECKOUT, Path(sys.prefix), Path(sys.base_prefix)]),
            f"exec {_SSHD} -De -f {_quoted(folder / 'sshd_config')}",
        ]
        with (folder / "sshd.log").open("w") as log:
            command = ["unshare", "--mount", "sh", "-ec", "\n".join(script)]
            self._process = subprocess.Popen(command, stdin=subprocess.DEVNULL, stderr=log)
        until(self._listening, 20, (folder / "sshd.log").read_text)

    def close(self):
        self._process.terminate()
        self._process.wait()

    def run(self, account, *arguments):
        command = [*self._ssh(account), self._remote(arguments)]
        done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout

    def terminal(self, account, *arguments):
        return Terminal("-t", self._remote(arguments), size=(80, 24), program=self._ssh(account))

    def _remote(self, arguments):
        """With the most private umask, which must not shut the other account out."""
        command = shlex.join([*CFGTUI, *map(str, arguments)])
        where = _quoted(self.folder / "project")
        return f"umask 077; LANG=C.UTF-8 CFGTUI_PROJECT={where} exec {command}"

    def _ssh(self, account):
        options = ["StrictHostKeyChecking=no", "UserKnownHostsFile=/dev/null", "LogLevel=ERROR"]
        return (
            *("ssh", "-F", "none", "-i", str(self.folder / "user"), "-p", str(self.port)),
            *(f"-o{option}" for option in [*options, "BatchMode=yes", "IdentitiesOnly=yes"]),
            f"{account}@127.0.0.1",
        )

    def _write_files(self):
        folder = self.folder
        folder.chmod(0o755)
        (folder / "user.pub").chmod(0o644)
        (folder / "project").mkdir()
        os.chown(folder / "project", *[next(iter(ACCOUNTS.values()))] * 2)
        accounts = "".join(f"{name}:*:{n}:{n}::/:/bin/sh\n" for name, n in ACCOUNTS.items())
        (folder / "passwd").write_text(Path("/etc/passwd").read_text() + accounts)
        group = f"{GROUP}:x:{GROUP_ID}:{','.join(ACCOUNTS)}\n"
        (folder / "group").write_text(Path("/etc/group").read_text() + group)
        settings = {
            "ListenAddress": f"127.0.0.1:{self.port}",
            "HostKey": folder / "host",
            "AuthorizedKeysFile": folder / "user.pub",
            "AllowUsers": " ".join(ACCOUNTS),
            "AuthenticationMethods": "publickey",
            "StrictModes": "no",
            "PidFile": "none",
        }
        (folder / "sshd_config").write_text("".join(f"{k} {v}\n" for k, v in settings.items()))

    def _listening(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port)):
            return True


def _ways_to(paths):
    """Commands that show these folders, and nothing else, below each private folder above them."""
    paths = sorted({path.resolve() for path in paths})
    below = {}
    for path in paths:
        private = [up for up in path.parents if not up.stat().st_mode & stat.S_IXOTH]
        if private:
            below.setdefault(private[-1], []).append(path)
    for top, inner in below.items():
        yield f"mount --rbind {_quoted(top)} /run/old"
        yield f"mount --make-rprivate /run/old && mount -t tmpfs -o mode=755 tmpfs {_quoted(top)}"
        for path in inner:
            old = _quoted("/run/old" / path.relative_to(top))
            yield f"mkdir -p {_quoted(path)} && mount --rbind {old} {_quoted(path)}"
        yield "umount --lazy /run/old"


def _quoted(path):
    return shlex.quote(str(path))
