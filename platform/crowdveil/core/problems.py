"""Every refusal that a service can give, in one catalogue."""

from enum import Enum


class Code(Enum):
    """A member's name, in lower case, is the `code` of the problem document."""

    INVALID = 400, "The request is not valid"
    MALFORMED = 400, "The request could not be read"
    PRIVACY_TOO_LOW = 400, "The campaign asks for a stronger privacy level"
    UNKNOWN_PUSH_SERVICE = 400, "This server does not send to that push service"
    NOT_AUTHENTICATED = 401, "A valid token is needed"
    FORBIDDEN = 403, "This is not allowed"
    BLOCKED = 403, "The publisher has blocked this account"
    SITES_PRIVATE = 403, "This campaign keeps its list of sites private"
    NOT_FOUND = 404, "Not found"
    UNKNOWN_CODE = 404, "This code is not known, or no longer works"
    METHOD_NOT_ALLOWED = 405, "This method is not allowed here"
    NOT_ACCEPTABLE = 406, "The answer cannot be given in that format"
    CONFLICT = 409, "This conflicts with what is stored"
    ID_REUSED = 409, "This identifier was already used for different content"
    IN_PROGRESS = 409, "The same request is still being carried out"
    CAMPAIGN_CLOSED = 409, "The campaign is closed"
    OFFER_GONE = 409, "The offer is no longer open"
    ALREADY_SUBMITTED = 409, "The offer already has a reading"
    TOO_EARLY = 409, "The task's form is not open yet"
    NO_LAST_SITE = 409, "There is no finished task to carry on from"
    SLOT_TAKEN = 409, "Someone else has just taken this reading"
    TASK_CLOSED = 409, "The task is not open just now"
    SITE_MOVED = 409, "The site has moved since your list was fetched"
    NEEDS_SKILL = 409, "The task needs a skill that you have not been given"
    LIMIT_REACHED = 409, "You hold as much work as you may"
    OVERLAP = 409, "You have already booked some of that time"
    OUTING_CHANGED = 409, "The outing has changed since you saw it"
    CLIENT_TOO_OLD = 409, "This client cannot show the campaign's form"
    OVER_BUDGET = 409, "The budget does not cover this"
    LENGTH_REQUIRED = 411, "A request with a body must state its Content-Length"
    PRECONDITION_FAILED = 412, "This has changed since you read it"
    TOO_LARGE = 413, "The request is too large"
    UNSUPPORTED_MEDIA_TYPE = 415, "This content type is not supported"
    THROTTLED = 429, "Too many requests"
    SERVER_ERROR = 500, "The server failed"
    UNAVAILABLE = 503, "The service is not available just now"
    STORAGE_FULL = 507, "There is no room to store this just now"

    def __init__(self, status: int, title: str) -> None:
        self.status, self.title = status, title


class Problem(ValueError):  # noqa: N818 (RFC 9457's word)
    """A refusal. `errors` maps each field at fault, such as `answers.level`, to its cause."""

    def __init__(
        self,
        code: Code,
        detail: str = "",
        *,
        field: str = "",
        errors: dict[str, str] | None = None,
    ) -> None:
        self.code = code
        self.errors = {field: detail or f"{code.title}."} if field else errors or {}
        causes = [f"{name}: {cause}" for name, cause in list(self.errors.items())[:5]]
        self.detail = detail or " ".join(causes) or f"{code.title}."
        super().__init__(self.detail)
