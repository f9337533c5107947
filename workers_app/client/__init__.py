"""A phone in Python. It adds the noise itself, and needs no Django."""

from workers_app.client.bookings import Booking
from workers_app.client.connection import RefusedError, UnreachableError
from workers_app.client.news import Announcement, OwnReading
from workers_app.client.offers import Offer
from workers_app.client.phone import Phone
from workers_app.client.sites import OpenTask
from workers_app.client.stores import FileStore, MemoryStore, Store

__all__ = [
    "Announcement",
    "Booking",
    "FileStore",
    "MemoryStore",
    "Offer",
    "OpenTask",
    "OwnReading",
    "Phone",
    "RefusedError",
    "Store",
    "UnreachableError",
]
