"""What an agent is told once its operation has taken place, and the records that the operation rests on."""

from collections import defaultdict

from interlock.protocol.acts import Act, Target
from interlock.protocol.standard import Op
from interlock.runtime.monitor.calls import Reply
from interlock.runtime.monitor.gate.requests import Request
from interlock.runtime.monitor.state.floor import Floor
from interlock.runtime.monitor.state.payloads import Parcel, Payloads
from interlock.runtime.monitor.values import to_json
from interlock.semantics import Attempt, State, Value
from interlock.semantics.values import TRUE, Function, label_of
from interlock.topology import Channel, Resource, ResourceKind, Store


def nothing(request: Request, status: str) -> Reply:
    """For a call that did not get what it waited for."""
    if not request.targets:
        return {"status": status}
    key, given = next((name, value) for name, value in request.call.arguments.items() if "_id" in name)
    return {"status": status, key.replace("_id", ""): given}


class Replies:
    def __init__(self, floor: Floor, payloads: Payloads) -> None:
        self._floor, self._payloads = floor, payloads
        self._latest: dict[str, int] = {}
        """The step that last took or released a resource, or changed a tool."""
        self._reads: dict[str, dict[str, int]] = defaultdict(dict)

    def to(
        self,
        request: Request,
        target: Target | None,
        given: Value | None,
        move: Attempt,
        before: State,
        step: int,
    ) -> tuple[Reply, list[int]]:
        agent, macro, ref = request.agent, request.macro(target), request.call.arguments.get("ref")
        id = request.ids[request.targets.index(target)] if target else ""
        links = self._payloads.origin(agent, ref)
        # A ref that has not reached the sender must not reach anyone through it.
        parcel = Parcel(ref if links else None, step)
        if isinstance(target, Resource):
            return self._of_resource(target, id, macro, step)
        if isinstance(target, Channel):
            if macro is Op.SEND:
                self._payloads.send(target, parcel)
            else:
                given, parcel = (
                    self._floor.machine.messages(before, target)[0],
                    self._payloads.receive(agent, target),
                )
                links = _steps(parcel)
            assert given is not None
            status = "sent" if macro is Op.SEND else "received"
            return {"status": status, "channel": id, **_message(given), **_ref(parcel)}, links
        (deed,) = self._floor.machine.deeds(move, before)
        reply: Reply = {"status": "ok", **({macro.noun: id} if target else {})}
        if isinstance(macro, Act) and macro.only_asks:
            reply["ok"] = deed.result is TRUE
        if macro in (Act.COMMIT, Act.VALIDATE, Act.CALL_TOOL, Act.ISSUE, Act.AWAIT_FINAL):
            links += self._reads[agent].values()
        if macro is Act.FORGET:
            self._reads[agent].clear()
        elif isinstance(target, Store):
            parcel = self._of_store(agent, target, macro, parcel, step)
            links += _steps(parcel) if macro is not Act.COMMIT else ()
            reply |= {"value": to_json(deed.value), **_ref(parcel)} if deed.value is not None else {}
        elif target:
            links += [self._latest[id]] if id in self._latest else []
            if macro in (Act.CHANGE_TOOL, Act.REMOVE_TOOL):
                self._latest[id] = step
        return reply, links

    def _of_resource(
        self, resource: Resource, id: str, macro: Op | Act, step: int
    ) -> tuple[Reply, list[int]]:
        takes = macro in (Op.ACQUIRE_LOCK, Op.ACQUIRE_COUNTER)
        reply: Reply = {"status": "acquired" if takes else "released", "lock": id}
        if resource.kind is ResourceKind.COUNTER:
            reply["remaining"] = to_json(self._floor.value(resource))
        earlier = self._latest.get(resource.id)
        self._latest[resource.id] = step
        return reply, [earlier] if earlier else []

    def _of_store(self, agent: str, store: Store, macro: Op | Act, parcel: Parcel, step: int) -> Parcel:
        if macro is Act.READ:
            self._reads[agent][store.id] = step
            return self._payloads.read(agent, store)
        if macro is Act.COMMIT:
            self._reads[agent].pop(store.id, None)
            self._payloads.commit(agent, store, parcel)
            return parcel
        return self._payloads.settle(agent, store, stands=macro is Act.CONFIRM)


def _message(message: Value) -> Reply:
    fields = to_json(message) if isinstance(message, Function) else {}
    fields.pop("label", None)
    return {"label": to_json(label_of(message) or ""), **({"fields": fields} if fields else {})}


def _ref(parcel: Parcel) -> Reply:
    return {"ref": parcel.ref} if parcel.ref else {}


def _steps(parcel: Parcel) -> list[int]:
    return [parcel.step] if parcel.step else []
