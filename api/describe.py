"""Prints the OpenAPI document, from which the web app's types are generated. It needs no server."""

import json
from typing import Any

from api.app import create_app

if __name__ == "__main__":
    unused: Any = None
    print(json.dumps(create_app(unused, unused).openapi()))
