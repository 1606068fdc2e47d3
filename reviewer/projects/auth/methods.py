"""Pages answer GET, HEAD and POST. A view that saw a PUT would take it for a GET."""

from django.http import HttpRequest, HttpResponseBase, HttpResponseNotAllowed

from reviewer.projects.web.pages import View

METHODS = ("GET", "HEAD", "POST")


def only_page_methods(get_response: View) -> View:
    """Middleware. The API refuses a wrong method itself, in the shape of its other errors."""

    def respond(request: HttpRequest) -> HttpResponseBase:
        if request.method in METHODS or request.path_info.startswith("/api/"):
            return get_response(request)
        return HttpResponseNotAllowed(METHODS)

    return respond
