"""Django's requests and responses as werkzeug's, which the endpoints use."""

from django.http import HttpRequest, HttpResponse
from werkzeug import Request, Response


def as_werkzeug(request: HttpRequest) -> Request:
    """Works under ASGI too, where Django imitates most of a WSGI environment."""
    script_name = request.path.removesuffix(request.path_info)
    return Request(
        {
            **request.META,
            "REQUEST_METHOD": request.method,
            "HTTP_HOST": request.get_host(),
            # WSGI carries a path's bytes as Latin-1.
            "SCRIPT_NAME": script_name.encode().decode("latin-1"),
            "PATH_INFO": request.path_info.encode().decode("latin-1"),
            "wsgi.url_scheme": request.scheme,
            "wsgi.input": request,
            "wsgi.input_terminated": True,
            "shopplug.django": request,
        },
        populate_request=False,
    )


def original(request: Request) -> HttpRequest:
    return request.environ["shopplug.django"]


def as_django(response: Response) -> HttpResponse:
    answer = HttpResponse(response.get_data(), status=response.status_code)
    for name in set(response.headers.keys()) - {"Set-Cookie", "Content-Length"}:
        answer[name] = ", ".join(response.headers.getlist(name))
    for cookie in response.headers.getlist("Set-Cookie"):
        answer.cookies.load(cookie)
    # As on Django's own redirects, for its test client and middleware.
    answer.url = response.location
    return answer
