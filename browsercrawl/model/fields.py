"""Selectors for the fields that a visitor writes in, for pages' scripts and for reading markup alike."""

TYPED = "textarea, input:not([type=button], [type=checkbox], [type=radio], [type=image], [type=submit], [type=hidden])"
SEARCH_BOX = (
    "input:is([type=search], [type=text], :not([type])):is([type=search], [role=searchbox], [enterkeyhint=search], "
    "[inputmode=search], [name=q], [name*=search i], [id*=search i], [class*=search i], :is(search, [role=search]) *)"
)
