/** It skips and does not deselect, since pytest fails a run that has no test left. */
export const PYTEST = `import json
import os

import pytest
from _pytest.junitxml import bin_xml_escape, mangle_test_address


def pytest_collection_modifyitems(config, items):
    with open(os.environ["LANDQ_QUARANTINED_TESTS"], encoding="utf-8") as lines:
        listed = {(test["classname"], test["name"]) for test in map(json.loads, lines)}
    prefix = config.getoption("junitprefix", None)
    for item in items:
        *classes, name = mangle_test_address(item.nodeid)
        if (".".join(filter(None, [prefix, *classes])), bin_xml_escape(name)) in listed:
            item.add_marker(pytest.mark.skip(reason="quarantined"))
`;
