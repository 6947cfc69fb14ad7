"""The monitor on an event loop: waiting, time limits, the user's tools and approvers, and the recording."""
