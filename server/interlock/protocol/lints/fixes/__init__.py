"""The fixes that span files. They are added to findings afterwards, so a sound workspace pays nothing."""

from interlock.protocol.lints.fixes.offers import with_fixes

__all__ = ["with_fixes"]
