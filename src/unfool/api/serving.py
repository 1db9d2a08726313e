"""Serving a model over HTTP."""

import os
from typing import Any

from unfool.api.arguments import options_of
from unfool.api.models import Opening, open_model
from unfool.defenses.detector import Detector
from unfool.defenses.detector_folder import GENERAL, load_detector
from unfool.errors import UnfoolError, require_extra

TOKEN_VARIABLE = "UNFOOL_SERVE_TOKEN"


def serve(model: Any, port: int = 8000, host: str = "127.0.0.1", detector: str | None = None, **options: Any) -> None:
    """Load everything, then listen until SIGTERM or Ctrl-C. Open requests are finished first."""
    require_extra("serve", "fastapi", "uvicorn", "prometheus_client")
    import uvicorn

    from unfool.serving.app import create_app

    if (token := os.environ.get(TOKEN_VARIABLE)) is not None and not (token := token.strip()):
        raise UnfoolError(f"{TOKEN_VARIABLE} is set but empty. Give it a token, or unset it to serve without one.")
    classifier = open_model(model, options_of(Opening, options))
    own = classifier.defense.anomaly if classifier.defense and not detector else None
    app = create_app(classifier, own if isinstance(own, Detector) else load_detector(detector or GENERAL), token)
    uvicorn.run(app, host=host, port=port, access_log=False, timeout_graceful_shutdown=120)  # a URL can hold text
