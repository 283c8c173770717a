"""An address for uptime monitors. It is public, so it names checks and no more."""

import json

from werkzeug import Request, Response

from shopplug import doctor
from shopplug.web.site import Route, Site


def health(site: Site, request: Request) -> Response:
    failing = sorted({f.check for f in doctor.vital_signs(site.shop) if f.is_fault})
    return Response(
        json.dumps({"status": "failing" if failing else "ok", "failing": failing}),
        503 if failing else 200,
        {"Cache-Control": "no-store"},
        mimetype="application/json",
    )


ROUTES = [Route("/health", ("GET",), health)]
