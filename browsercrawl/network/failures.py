"""Why a fetch failed."""

from enum import StrEnum


class Cause(StrEnum):
    DNS = "dns"
    REFUSED = "refused"
    UNREACHABLE = "unreachable"
    TIMEOUT = "timeout"
    RESET = "reset"
    TLS = "tls"
    PROTOCOL = "protocol"
    FORBIDDEN_ADDRESS = "forbidden-address"
    UNVERIFIED = "unverified"
    PROXY = "proxy"


class FetchFailure(Exception):
    """Its text is a sentence for the report, and never quotes a header, a path or a credential."""

    def __init__(self, cause: Cause, sentence: str) -> None:
        super().__init__(cause, sentence)
        self.cause = cause
        self.sentence = sentence

    def __str__(self) -> str:
        return self.sentence


_SENTENCES = {
    Cause.DNS: "No address was found for {host}",
    Cause.REFUSED: "{host} refused the connection",
    Cause.UNREACHABLE: "There is no route to {host}",
    Cause.TIMEOUT: "{host} did not answer in time",
    Cause.RESET: "{host} dropped the connection before its answer was complete",
    Cause.TLS: "No secure connection to {host} could be agreed",
    Cause.PROTOCOL: "The answer from {host} cannot be read",
    Cause.FORBIDDEN_ADDRESS: "{host} is at an address that this seed may not reach",
    Cause.UNVERIFIED: "Credentials were not sent to {host}, whose certificate could not be verified",
    Cause.PROXY: "The upstream proxy did not connect to {host}",
}


def failure(cause: Cause, host: str, detail: str = "") -> FetchFailure:
    return FetchFailure(cause, _SENTENCES[cause].format(host=host) + (f": {detail}." if detail else "."))
