"""The small working workspace that a new user starts from."""

from interlock.core import Source
from interlock.protocol.files import CONFIG_FILE, SPEC_FILE, TOPOLOGY_FILE, Workspace
from interlock.protocol.scaffold import templates
from interlock.topology import read_topology

_TOPOLOGY = """\
{
  "agents": [{ "id": "writer" }, { "id": "editor" }],
  "resources": [{ "id": "page", "type": "Lock" }],
  "channels": [
    { "id": "drafts", "from": "writer", "to": "editor", "labels": ["draft"] },
    { "id": "reviews", "from": "editor", "to": "writer", "labels": ["accept", "revise"] }
  ]
}
"""

_WRITER = """\
  \\* Each label begins a step. Other agents can move between steps, never within one.
  w_take:
    acquire_lock(page);
  w_write:
    skip; \\* domain: write or revise the page
  w_submit:
    release_lock(page); \\* Delete this line to see a deadlock.
    send(drafts, "draft");
  w_wait:
    receive(reviews, msg);
  w_decide:
    if (msg = "revise") {
      goto w_take;
    };
"""

_EDITOR = """\
  e_wait:
    receive(drafts, msg);
  e_take:
    acquire_lock(page);
  e_read:
    skip; \\* domain: read the page
  e_reply:
    release_lock(page);
    \\* Both branches are checked, so it does not matter what the model would decide.
    either {
      send(reviews, "accept");
    } or {
      send(reviews, "revise");
      goto e_wait;
    };
"""


def starter() -> Workspace:
    source = Source(TOPOLOGY_FILE, _TOPOLOGY)
    topology, _ = read_topology(source)
    assert topology
    spec = templates.module(topology, {"writer": _WRITER, "editor": _EDITOR})
    return Workspace(source, Source(SPEC_FILE, spec), Source(CONFIG_FILE, templates.config(topology)))
