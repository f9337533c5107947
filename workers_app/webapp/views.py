"""Serves the app under /app/, where its service worker can keep all of it for use offline."""

import hashlib
import json
import mimetypes
from functools import cache
from pathlib import Path

from csp.constants import NONE, SELF
from csp.decorators import csp
from django.http import Http404, HttpRequest, HttpResponse
from django.views.decorators.cache import cache_control
from django.views.decorators.gzip import gzip_page
from django.views.decorators.http import conditional_page, require_safe

import privacy
from crowdveil.core.catalogues import catalogues

FOLDER = Path(__file__).with_name("files")

# Unlike the dashboard's, it names no tile server: the browser refuses every other origin.
OWN_ORIGIN_ONLY = {
    "default-src": [SELF],
    "img-src": [SELF, "data:"],
    "object-src": [NONE],
    "base-uri": [NONE],
    "form-action": [NONE],
    "frame-ancestors": [NONE],
}


@cache
def app_files() -> dict[str, bytes]:
    own = {path.relative_to(FOLDER).as_posix(): path for path in FOLDER.rglob("*.*")}
    shared = {f"privacy/{path.name}": path for path in Path(privacy.__file__).parent.glob("*.js")}
    files = {name: path.read_bytes() for name, path in sorted((own | shared).items())}
    # One file holds every language, so that fetching it says nothing of the worker's.
    return files | {"languages.json": json.dumps(catalogues(), ensure_ascii=False).encode()}


@require_safe
@csp(OWN_ORIGIN_ONLY)
@cache_control(no_cache=True)
@gzip_page
@conditional_page
def app_file(request: HttpRequest, name: str = "index.html") -> HttpResponse:
    if name not in app_files():
        raise Http404
    return HttpResponse(app_files()[name], content_type=mimetypes.guess_type(name)[0])


@require_safe
@cache_control(no_cache=True)
def release(request: HttpRequest) -> HttpResponse:
    """Serves a digest of the app's files.

    The service worker imports this, so a change to any file makes phones update.
    """
    version = hashlib.sha256(b"".join(app_files().values())).hexdigest()[:16]
    files = json.dumps(["./", *app_files()])
    module = f'export const VERSION = "{version}";\nexport const FILES = {files};\n'
    return HttpResponse(module, content_type="text/javascript")
