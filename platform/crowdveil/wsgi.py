"""The web application."""

import gc
import os
from importlib import import_module

gc.disable()  # nearly all that is loaded stays, so looking for garbage in it would only take time

from django.core.wsgi import get_wsgi_application  # noqa: E402

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdveil.settings")
application = get_wsgi_application()

from crowdveil.core.http.asgi import Message, Receive, Send, serve  # noqa: E402 (needs settings)

import_module("crowdveil.urls")  # before gunicorn forks, so that no first request waits for it
gc.freeze()  # or each collection in a child would copy the pages that it shares
gc.enable()


async def buffered(scope: Message, receive: Receive, send: Send) -> None:
    """Serves the same application from gunicorn's event loop, which waits for slow clients."""
    await serve(application, scope, receive, send)
