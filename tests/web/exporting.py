"""Exports, made as a page or the command makes them."""

from reviewer.portal.exports import actions, catalogue
from reviewer.portal.exports.plans import Wanted


def exported(what, format=None, *, by, **options):
    """The file's bytes. `options` are those of `Wanted`."""
    kind = catalogue.KINDS[what]
    wanted = Wanted(what, format or kind.default_format or kind.formats[0], **options)
    return actions.read(wanted=wanted, plan=actions.prepare(wanted, by), by=by)
