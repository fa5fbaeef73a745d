"""The links inside a PDF."""

import io
from pathlib import Path
from typing import Any

from pypdf import PdfReader

from ...model.http import Body, Response, header
from ..decoding import decoded, too_large
from ..found import Found, Place
from ..limits import MAX_PDF_SIZE


def read_pdf(url: str, response: Response, body: Body, found: Found) -> None:
    if body.size > MAX_PDF_SIZE:
        found.fell_short(too_large(MAX_PDF_SIZE))
        return
    if isinstance(body.content, Path) and not header(response.headers, "content-encoding"):
        stream = body.open()
    else:
        data, problem = decoded(response, body, MAX_PDF_SIZE)
        if problem:
            found.fell_short(problem)
            return
        stream = io.BytesIO(data)
    with stream:
        if b"%PDF-" not in stream.read(1024):
            return
        try:
            reader = PdfReader(stream)
            base = _text(_member(_member(reader.root_object, "/URI"), "/Base"))
            place = Place((base and Place(url).resolve(base)) or url)
            for page in reader.pages:
                for annotation in _member(page, "/Annots") or ():
                    found.link(_target(_member(annotation, "/A")), place)
        except Exception:  # pypdf fails on damaged files in every way there is
            found.fell_short("the PDF is damaged or locked, so not all its links were read")


def _target(action: Any) -> str | None:
    target = _text(_member(action, "/URI"))
    if not target and _member(action, "/S") == "/GoToR":  # a place in another PDF
        file = _member(action, "/F")
        target = _text(_member(file, "/F") or file)
    return f"http://{target}" if target and target.startswith("www.") else target  # as viewers take it


def _member(holder: Any, key: str) -> Any:
    holder = holder and holder.get_object()
    return holder[key] if isinstance(holder, dict) and key in holder else None


def _text(value: object) -> str | None:
    text = value.decode(errors="replace") if isinstance(value, bytes) else value
    return str(text) if isinstance(text, str) else None
