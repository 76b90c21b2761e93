"""Builds the web app into `api/static` for a wheel or an editable install."""

import sys
from pathlib import Path

from hatchling.builders.hooks.plugin.interface import BuildHookInterface

sys.path.insert(0, str(Path(__file__).parent))

from scripts import web


class WebAppHook(BuildHookInterface):
    def dependencies(self):
        """What `signalbox.programs` needs to download Node.js."""
        return [] if web.is_built() or web.has_recent_node() else ["platformdirs>=4", "py-rattler>=0.30", "rich>=14"]

    def initialize(self, version, build_data):
        web.build()
