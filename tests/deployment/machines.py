"""Machines made of namespaces, each with its own address, /etc, /var/lib and /usr/local/bin."""

import contextlib
import shutil
import socket
import subprocess
from pathlib import Path

HERE = Path(__file__).parent
ADDRESSES = dict(line.split()[::-1] for line in (HERE / "hosts").read_text().splitlines())
NAMES = [name for name in ADDRESSES if name.endswith(".internal")]

BOOT = """
mount --bind var /var/lib && mount --bind bin /usr/local/bin && mount --bind etc /etc
echo up
read -r _
"""


def shell(script):
    subprocess.run(["sh", "-ec", script], check=True)


@contextlib.contextmanager
def machine(root, name):
    for folder in ("etc", "var", "bin"):
        (root / folder).mkdir(parents=True)
    shutil.copy(HERE / "hosts", root / "etc")
    (root / "etc/passwd").write_text("root:x:0:0::/root:/bin/sh\n")
    (root / "etc/nsswitch.conf").write_text("hosts: files\npasswd: files\n")
    command = ["unshare", "--net", "--mount", "sh", "-ec", BOOT]
    with subprocess.Popen(command, cwd=root, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as init:
        assert init.stdout.readline() == b"up\n"
        (root / "pid").write_text(str(init.pid))
        cable, inside = name.split(".")[0], f"nsenter --net --target {init.pid}"
        shell(f"""
            ip link add {cable} type veth peer name eth0 netns {init.pid}
            ip link set {cable} master switch up
            {inside} ip address add {ADDRESSES[name]}/16 dev eth0
            {inside} ip link set eth0 up
            {inside} ip link set lo up
        """)
        yield


@contextlib.contextmanager
def machines(directory):
    """Joins this process, as the workstation, to a machine for each name, in `directory`/NAME."""
    assert [name for _, name in socket.if_nameindex()] == ["lo"], "use tests/deployment/run"
    shell(f"""
        ip link set lo up
        ip link add switch type bridge
        ip address add {ADDRESSES["workstation"]}/16 dev switch
        ip link set switch up
    """)
    with contextlib.ExitStack() as stack:
        for name in NAMES:
            stack.enter_context(machine(directory / name, name))
        yield
