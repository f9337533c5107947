"""Leaves out the tests marked `slow`, unless they are asked for."""


def pytest_addoption(parser):
    parser.addoption("--slow", action="store_true", help="also run the tests marked slow")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: runs with --slow, or when its file is named")


def pytest_collection_modifyitems(session, config, items):
    if config.getoption("--slow") or config.getoption("-m"):
        return
    kept, left_out = [], []
    for item in items:
        is_wanted = not item.get_closest_marker("slow") or session.isinitpath(item.path)
        (kept if is_wanted else left_out).append(item)
    items[:] = kept
    config.hook.pytest_deselected(items=left_out)
