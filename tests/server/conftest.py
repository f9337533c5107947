from tests.server.fixtures import campaign, eager_jobs  # noqa: F401
