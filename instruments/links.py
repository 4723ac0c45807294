"""Byte streams to instruments, with one deadline and one set of errors whatever the transport."""

import socket
import threading
from abc import ABC, abstractmethod
from contextlib import suppress
from dataclasses import dataclass
from functools import cache
from time import perf_counter
from typing import Annotated, Any, Protocol

from instruments.errors import BadReply, LinkError, NoReply

LONGEST_LINE = 4096
LONGEST_READ = 1 << 24
_MOMENT = 0.01  # s
_LARGEST_PIECE = 1 << 18
_VISA_LOCK = threading.Lock()


class Link(Protocol):
    def open(self) -> None:
        """Open the link, closing it first if it is open."""

    def close(self) -> None:
        """Never raises."""

    def write(self, data: bytes) -> None:
        """Send, and start the deadline that all reads up to the next write share."""

    def read(self, count: int) -> bytes:
        """Return exactly `count` bytes."""

    def read_line(self) -> bytes:
        """Return the next line, without its LF or CR LF."""

    def read_waiting(self) -> bytes:
        """Return whatever has arrived, perhaps nothing, in about 10 ms at most. Needs no write."""

    def discard(self) -> None:
        """Drop what has been taken from the transport but not read."""


@dataclass(frozen=True, kw_only=True)
class LinkSettings:
    """The settings that every driver has."""

    timeout: Annotated[float, "s"] = 1.0
    baud: int = 9600

    def __post_init__(self) -> None:
        if not 0 < self.timeout <= 60:
            raise ValueError(f"timeout must be above 0 s and at most 60 s, not {self.timeout:g} s")
        if self.baud <= 0:
            raise ValueError(f"baud must be positive, not {self.baud}")


class BufferedLink(ABC):
    """Cuts replies out of whatever pieces a transport delivers."""

    def __init__(self, timeout: float) -> None:
        self._timeout = timeout
        self._buffer = b""

    def read(self, count: int) -> bytes:
        if count > len(self._buffer):
            self._fill(count)
        data, self._buffer = self._buffer[:count], self._buffer[count:]
        return data

    def read_line(self) -> bytes:
        while b"\n" not in self._buffer:
            if len(self._buffer) > LONGEST_LINE:
                raise BadReply(f"no end of line in {LONGEST_LINE} bytes")
            self._buffer += self._receive(1)
        line, _, self._buffer = self._buffer.partition(b"\n")
        return line.removesuffix(b"\r")

    def read_waiting(self) -> bytes:
        data, self._buffer = self._buffer, b""
        return data

    def discard(self) -> None:
        self._buffer = b""

    def _fill(self, count: int) -> None:
        if count > LONGEST_READ:
            raise BadReply(f"a reply claims to be {count} bytes long")
        pieces, missing = [self._buffer], count - len(self._buffer)
        try:
            while missing > 0:
                pieces.append(self._receive(missing))
                missing -= len(pieces[-1])
        finally:
            self._buffer = b"".join(pieces)  # once, or a long block would be copied over and over

    def _no_reply(self) -> NoReply:
        return NoReply(f"no reply within {self._timeout:g} s")

    @abstractmethod
    def _receive(self, wanted: int) -> bytes:
        """Return some more bytes, perhaps none, or raise `NoReply` once time is up."""


class PortLink(BufferedLink):
    """A link through a library's port object.

    The libraries raise unrelated exceptions, down to `termios.error` and bare `Exception`, so every
    one is caught. The port is then closed, since a handle kept open renames a replugged device.
    """

    def __init__(self, address: str, settings: LinkSettings) -> None:
        super().__init__(settings.timeout)
        self._address = address
        self._baud = settings.baud
        self._port: Any = None
        self._deadline = 0.0

    def open(self) -> None:
        self.close()
        try:
            self._open_port()
        except Exception as error:
            raise self._failure("cannot open", error) from error

    def close(self) -> None:
        if self._port is not None:
            with suppress(Exception):
                self._close_port()
        self._port = None
        self.discard()

    def write(self, data: bytes) -> None:
        self._require_open()
        try:
            self._write_port(data)
        except Exception as error:
            raise self._failure("cannot write to", error) from error
        self._deadline = perf_counter() + self._timeout

    def read_waiting(self) -> bytes:
        self._require_open()
        deadline = perf_counter() + _MOMENT
        try:
            while perf_counter() < deadline and (piece := self._poll_port()):
                self._buffer += piece
        except Exception as error:
            raise self._failure("cannot read from", error) from error
        return super().read_waiting()

    def _receive(self, wanted: int) -> bytes:
        self._require_open()
        remaining = self._deadline - perf_counter()
        if remaining <= 0:
            raise self._no_reply()
        try:
            return self._read_port(wanted, remaining)
        except Exception as error:
            raise self._failure("cannot read from", error) from error

    def _require_open(self) -> None:
        if self._port is None:
            raise LinkError(f"{self._address} is not open")

    def _failure(self, what: str, error: Exception) -> LinkError:
        self.close()
        return LinkError(f"{what} {self._address}: {error}")

    def _close_port(self) -> None:
        self._port.close()

    @abstractmethod
    def _open_port(self) -> None: ...

    @abstractmethod
    def _write_port(self, data: bytes) -> None: ...

    @abstractmethod
    def _read_port(self, wanted: int, remaining: float) -> bytes: ...

    def _poll_port(self) -> bytes:
        return self._read_port(1, 0.0)


class SerialLink(PortLink):
    """A serial port, or `socket://host:port`, through pyserial."""

    def _open_port(self) -> None:
        import serial

        # Changing the time-out reconfigures the port, so it stays short and reads are repeated.
        self._port = serial.serial_for_url(
            self._address, self._baud, timeout=0.01, write_timeout=self._timeout, exclusive=True
        )
        _shorten_delays(self._port)

    def _close_port(self) -> None:
        _hang_up(self._port)
        self._port.close()

    def _write_port(self, data: bytes) -> None:
        self._port.write(data)

    def _read_port(self, wanted: int, remaining: float) -> bytes:
        return bytes(self._port.read(wanted))

    def _poll_port(self) -> bytes:
        return bytes(self._port.read(self._port.in_waiting))


class VisaLink(PortLink):
    """A VISA resource, through the vendor's VISA if one is installed and otherwise pyvisa-py.

    A socket that pyvisa-py has opened is used directly. Its own reads take a peer that hung up for
    a slow one and spin, and its writes have no time-out.
    """

    _interface: Any = None  # pyvisa-py's socket or serial port

    def _open_port(self) -> None:
        # Neither pyvisa's imports nor the making of its manager are safe across threads.
        with _VISA_LOCK:
            import pyvisa
            import serial
            from pyvisa.resources import SerialInstrument, TCPIPSocket

            # The manager is shared by the whole process, so it is never closed.
            manager = pyvisa.ResourceManager(_visa_library())
        self._port = manager.open_resource(self._address, open_timeout=int(1000 * self._timeout))
        session = getattr(manager.visalib, "sessions", {}).get(self._port.session)
        self._interface = getattr(session, "interface", None)
        if isinstance(self._interface, serial.SerialBase):
            self._interface.exclusive = True
        self._port.read_termination = "\n"
        self._is_stream = isinstance(self._port, SerialInstrument | TCPIPSocket)
        if isinstance(self._port, SerialInstrument):
            self._port.baud_rate = self._baud
        _shorten_delays(self._interface)

    def _close_port(self) -> None:
        _hang_up(self._interface)
        self._port.close()

    def _write_port(self, data: bytes) -> None:
        if isinstance(self._interface, socket.socket):
            self._interface.settimeout(self._timeout)
            self._interface.sendall(data)
        else:
            self._port.timeout = 1000 * self._timeout
            self._port.write_raw(data)

    def _read_port(self, wanted: int, remaining: float) -> bytes:
        remaining = max(remaining, 1e-3)
        if isinstance(self._interface, socket.socket):
            return _receive_from(self._interface, wanted, remaining)

        from pyvisa import VisaIOError
        from pyvisa.constants import StatusCode

        # A read that times out loses what it had, and one that trickles may outlast its time-out,
        # so a stream is read in small pieces. GPIB, USB and VXI-11 deliver whole messages.
        count = min(wanted, LONGEST_LINE) if self._is_stream else max(wanted, LONGEST_LINE)
        self._port.timeout = 1000 * remaining
        try:
            return bytes(self._port.read_bytes(count, break_on_termchar=True))
        except VisaIOError as error:
            if error.error_code != StatusCode.error_timeout:
                raise
            return b""


@cache
def _visa_library() -> Any:
    """Kept, because the search for a vendor's library starts other programs."""
    from pyvisa.highlevel import open_visa_library

    return open_visa_library()


def _receive_from(connection: socket.socket, wanted: int, timeout: float) -> bytes:
    connection.settimeout(timeout)
    try:
        data = connection.recv(min(max(wanted, LONGEST_LINE), _LARGEST_PIECE))
    except TimeoutError:
        return b""
    if not data:
        raise ConnectionError("the instrument closed the connection")
    return data


def _shorten_delays(port: Any) -> None:
    connection = getattr(port, "_socket", port)
    if isinstance(connection, socket.socket):
        # Nagle's algorithm delays a query that follows a command by 40 ms.
        connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    # FTDI adapters otherwise hold replies for 16 ms. Most other ports lack the mode.
    with suppress(AttributeError, NotImplementedError, ValueError):
        port.set_low_latency_mode(True)


def _hang_up(port: Any) -> None:
    """pyserial would sleep 0.3 s on closing a socket, in the middle of a reconnection."""
    if connection := getattr(port, "_socket", None):
        port.is_open = False
        connection.close()


def make_link(driver_class: Any, address: str, settings: LinkSettings) -> Link:
    """Build, without opening it, the link that a driver names as its `link_class`."""
    link: Link = driver_class.link_class(address, settings)
    return link
