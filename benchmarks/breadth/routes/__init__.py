"""What is asked of the server, beyond a plain GET of each address. Django must be set up."""

from benchmarks.breadth.routes.edge import at_the_edge
from benchmarks.breadth.routes.forms import about_forms
from benchmarks.breadth.routes.maps import on_the_map
from benchmarks.breadth.routes.pages import on_pages
from benchmarks.breadth.routes.phone_api import by_phones
from benchmarks.breadth.routes.publisher_api import by_publishers

LISTS = on_pages, by_publishers, on_the_map, about_forms, by_phones, at_the_edge
