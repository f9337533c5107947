import gc
import os
from importlib import import_module

from django.core.wsgi import get_wsgi_application

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "crowdveil.settings")
application = get_wsgi_application()
import_module("crowdveil.urls")  # before gunicorn forks, so that no first request waits for it
gc.freeze()  # or each collection in a child would copy the pages that it shares
