from csp.constants import UNSAFE_INLINE
from csp.decorators import csp_update
from django.urls import include, path
from drf_spectacular.views import SpectacularAPIView, SpectacularSwaggerSplitView

reference = csp_update({"style-src": ["'self'", UNSAFE_INLINE]})(
    SpectacularSwaggerSplitView.as_view(url_name="api-schema")
)

urlpatterns = [
    path("", include("workers_app.urls")),  # first, because polls are most of the requests
    path("api/v1/schema/", SpectacularAPIView.as_view(), name="api-schema"),
    path("api/v1/docs/", reference, name="api-reference"),
    path("api/v1/", include("crowdveil.api.urls")),
    path("", include("crowdveil.dashboard.urls")),
]

handler400 = "crowdveil.core.http.problem_documents.bad_request"
handler404 = "crowdveil.core.http.problem_documents.not_found"
handler500 = "crowdveil.core.http.problem_documents.server_error"
