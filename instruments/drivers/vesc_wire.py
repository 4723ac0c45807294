"""The VESC's binary protocol: frames, command ids and the layout of its values."""

from binascii import crc_hqx
from struct import Struct

FW_VERSION = 0
GET_VALUES = 4
SET_DUTY = 5
SET_CURRENT = 6
SET_CURRENT_BRAKE = 7
SET_RPM = 8
ALIVE = 30
FORWARD_CAN = 34
GET_VALUES_SELECTIVE = 50

SHORT, LONG, END = 2, 3, 3
LONGEST_PAYLOAD = 512
TIMED_OUT, KILL_SWITCH = 1, 2  # bits of `status`
WITH_ARGUMENT = Struct(">Bi")

# Name: struct code and counts per unit, in the order of the bits of a selective mask.
FIELDS = {
    "fet_temperature": ("h", 10),
    "motor_temperature": ("h", 10),
    "motor_current": ("i", 100),
    "input_current": ("i", 100),
    "id": ("i", 100),
    "iq": ("i", 100),
    "duty": ("h", 1000),
    "erpm": ("i", 1),
    "bus_voltage": ("h", 10),
    "amp_hours_drawn": ("i", 10_000),
    "amp_hours_returned": ("i", 10_000),
    "watt_hours_drawn": ("i", 10_000),
    "watt_hours_returned": ("i", 10_000),
    "tachometer": ("i", 1),
    "odometer": ("i", 1),
    "fault": ("B", 1),
    "position": ("i", 1_000_000),
    "controller_id": ("B", 1),
    "fet_temperatures": ("6s", 1),
    "vd": ("i", 1000),
    "vq": ("i", 1000),
    "status": ("B", 1),
}

_SHORT_HEAD = [bytes([SHORT, length]) for length in range(256)]
_TAIL = Struct(">HB").pack


def frame(payload: bytes) -> bytes:
    length = len(payload)
    head = _SHORT_HEAD[length] if length < 256 else bytes([LONG]) + length.to_bytes(2)
    return head + payload + _TAIL(crc_hqx(payload, 0), END)


def is_sound(body: bytes) -> bool:
    """For a frame without its head. The CRC of a payload followed by its own CRC is zero."""
    return body[-1] == END and not crc_hqx(body[:-1], 0)


def take_frame(data: bytes) -> tuple[bytes, bytes]:
    """Return the first payload, or nothing if none is complete, and the bytes that are left.

    As in the firmware, a bad start, length, checksum or end costs one byte and another try.
    """
    while len(data) > 2:
        if data[0] == SHORT:
            start, length = 2, data[1]
        elif data[0] == LONG and 255 < (length := data[1] << 8 | data[2]) <= LONGEST_PAYLOAD:
            start = 3
        else:
            length = 0
        if length:
            end = start + length + 2
            if len(data) <= end:
                break
            if is_sound(data[start : end + 1]):
                return data[start : end - 2], data[end + 1 :]
        data = data[1:]
    return b"", data
