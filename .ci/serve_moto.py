"""Serves moto's DynamoDB on a loopback port. Run by the step `moto`.

Its own server uses threads, under which rolling back one transaction can undo another.
"""

import sys

from moto.server import create_backend_app
from werkzeug.serving import run_simple

run_simple("127.0.0.1", int(sys.argv[1]), create_backend_app("dynamodb"), threaded=False)
