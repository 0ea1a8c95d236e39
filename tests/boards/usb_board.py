"""A board on its own USB: a reset takes its port away, and brings a new one."""

import errno
import os
import select
import threading
import time
from contextlib import contextmanager, suppress

import serial
from serial.tools import list_ports
from serial.tools.list_ports_common import ListPortInfo

from tests.hil.link_runs import Hardy


class UsbBoard:
    """The port is a link to a pty, which hangs up as a USB device does when it goes.

    The control lines act as in the ESP32-S3's reference manual, table 33.3-2.
    """

    def __init__(self, folder, firmware=Hardy, gone_for=1.0, renamed=False, ids=(0x303A, 0x1001)):
        self.path = folder / "ttyACM0"
        self.button = folder / "button"
        """A reset command makes this file."""
        self.resets = 0
        self.download_flag = self.in_bootloader = False
        self.firmware, self.gone_for, self.renamed, self.ids = firmware, gone_for, renamed, ids
        self._lines = (False, False)
        self._done = False

    def reset(self):
        self.button.touch()
        while self.button.exists():
            time.sleep(0.005)

    def set_lines(self, rts, dtr):
        if not self.path.exists():
            raise OSError(errno.EIO, os.strerror(errno.EIO))
        if (rts, dtr) != self._lines:
            if not rts:
                self.download_flag = dtr
            elif not dtr:
                self.in_bootloader = self.download_flag
                self.reset()
        self._lines = (rts, dtr)

    def listing(self):
        port = ListPortInfo(str(self.path), skip_link_detection=True)
        port.vid, port.pid = self.ids
        port.serial_number, port.location = "F4:12:FA:00:00:01", "1-2:1.0"
        return [port] if self.path.exists() else []

    @contextmanager
    def plugged_in(self, monkeypatch, driver="posix"):
        """`usbser` is Windows' driver, which sends both lines only when DTR is written."""

        def write_dtr(port):
            if driver == "posix" and not port.is_open:  # the system asserts both as it opens
                self.set_lines(True, True)
            self.set_lines(port.rts if driver == "usbser" else self._lines[0], port.dtr)

        def write_rts(port):
            if driver == "posix":
                self.set_lines(port.rts, self._lines[1])

        monkeypatch.setattr(serial.Serial, "_update_dtr_state", write_dtr)
        monkeypatch.setattr(serial.Serial, "_update_rts_state", write_rts)
        monkeypatch.setattr(list_ports, "comports", self.listing)
        life = threading.Thread(target=self._live, daemon=True)
        life.start()
        while not self.path.exists():
            time.sleep(0.01)
        try:
            yield str(self.path)
        finally:
            self._done = True
            life.join()

    def _live(self):
        while not self._done:
            self._serve()
            self.resets += not self._done
            back_at = time.monotonic() + self.gone_for
            while time.monotonic() < back_at and not self._done:
                time.sleep(0.01)
            if self.renamed:
                self.path = self.path.with_name(f"ttyACM{self.resets}")

    def _serve(self):
        from rotortwin.hil.link.posix import pseudo_terminal

        def read(size):
            while not (self._done or self.button.exists()):
                if select.select([end], [], [], 0.005)[0]:
                    return end.read(size)
            return b""

        with pseudo_terminal() as (end, device):
            self.path.symlink_to(device)
            self.firmware().serve(read, lambda data: self.in_bootloader or end.write(data))
            self.path.unlink()
        with suppress(FileNotFoundError):
            self.button.unlink()
