"""What happens at each moment of a session: the gate, context and the journal."""

from collections.abc import Sequence
from functools import cached_property
from typing import TYPE_CHECKING, Any

from pinlore_guard.gate.actions import RunCommand, describe
from pinlore_guard.gate.planning import plans_of
from pinlore_memory.context.cutting import cut
from pinlore_memory.store import Store
from pinlore_server.hooks import advice
from pinlore_server.hooks.events import Answer, Event, Host
from pinlore_server.hooks.ledger import Ledger, digest

if TYPE_CHECKING:
    from pinlore_guard.gate.verdicts import Verdict
    from pinlore_guard.shell.plan import Plan
    from pinlore_memory.context.briefing import Briefing
    from pinlore_memory.context.focus import Focus

_SECONDS_FOR_FOLLOWING = 1.0
_LONGEST_CONCLUSION = 1500
_LONGEST_COMMAND = 2000


class Handler:
    """One event. It fills in `answer` as it goes, so a verdict survives a later failure."""

    def __init__(self, store: Store, host: Host, event: Event, answer: Answer) -> None:
        self._store, self._host, self._event, self._answer = store, host, event, answer
        self.ledger = Ledger(store.project, event.session)
        self.audited: dict[str, object] = {}
        """The fields for this call's audit entry."""
        self.notices: list[str] = []
        """For the user."""
        if share := store.project.settings.context_withhold:
            # Session ids are random, so their hash draws lots, and draws the same each time.
            self.audited["withheld"] = int(digest(event.session), 16) < share * 2**64

    def start(self) -> None:
        from pinlore_guard.gate import watch
        from pinlore_memory.recall.asking import wake_server

        event = self._event
        if event.is_fresh:
            self.ledger.seen(event.agent).clear()
        self.ledger.notes[f"unbriefed {event.agent}"] = True
        self._give(self._briefing())
        if not event.agent:
            self._journal("start")
            wake_server(self._store.project)
            self.ledger.prune()
            if not event.is_fresh:  # After a compaction, the assistant's own changes are still to be checked.
                watch.begin(self._store, event.session)
            self._follow_moved_code()

    def prompt(self) -> None:
        from pinlore_guard.gate import watch
        from pinlore_memory.recall.asking import ask_server

        text = self._event.text
        # Some hosts hand the reason for carrying on back as if the user had typed it.
        if (told := self.ledger.notes.pop("told", None)) and told in text:
            return
        self._journal("prompt", text=text)
        watch.begin(self._store, self._event.session)
        self._follow_moved_code()
        if briefing := self._briefing():
            briefing.cover_prompt(text, ask_server)
            self._give(briefing)

    def before(self) -> None:
        from pinlore_guard.gate.judging import judge

        event = self._event
        verdict = judge(self._store, event.actions, event.session, self._host.can_ask)
        if verdict.decision in ("ask", "deny"):
            self._answer.decision, self._answer.reason = verdict.decision, verdict.text()
        if verdict.reasons:
            self.audited |= {
                "verdict": verdict.decision,
                "reason_ids": [reason.memory_id or reason.name for reason in verdict.reasons],
                "action": describe(event.actions, self._store.project.root),
                "token": verdict.token,
            }
        if verdict.decision != "deny" and (verdict.reasons or self._touches_files()):
            self._prepare(verdict)

    def after(self) -> None:
        from pinlore_guard.gate import watch

        event = self._event
        call = self.ledger.calls.pop(self._call_key(), None) or self._unforeseen_call()
        breaches = watch.after_tool(self._store, event.session, event.actions)
        self._answer.context = "\n\n".join(
            filter(None, (advice.recovered(self._store, call.get("advice", [])), breaches))
        )
        self.audited |= {"overridden": call.get("asked"), "breaches": breaches.count("\n- ") or None}
        command = next((action.command for action in event.actions if isinstance(action, RunCommand)), "")
        failed = bool(command) and self._journal_command(command, shows_files=bool(call.get("reads")))
        touched = (call.get("edits") or call.get("reads")) and (command or event.ok is not False)
        if touched:
            self._journal_files(call)
        unserved = touched and not call.get("served")
        if (unserved or failed or self._is_unbriefed()) and (briefing := self._briefing()):
            if failed:
                briefing.cover_failure(command, event.text)
            briefing.cover_code(self._focuses(call) if unserved else [])
            self._give(briefing)

    def compact(self) -> None:
        event, notes = self._event, self.ledger.notes
        if event.transcript:
            has_happened, notes["offset"] = self._host.has_compacted(event.transcript, notes.get("offset", 0))
            if not has_happened:
                return
        self.ledger.seen(event.agent).clear()
        notes[f"unbriefed {event.agent}"] = True  # Not every host follows this with a start.
        if not event.agent:
            self._journal("compact")
            self._draft_handoff()

    def stop(self) -> None:
        from pinlore_guard.gate import watch

        self._journal("stop", conclusion=cut(self._event.text, _LONGEST_CONCLUSION) or None)
        if not self._event.is_repeat and (breaches := watch.at_stop(self._store, self._event.session)):
            self._answer.decision, self._answer.reason = "block", breaches
            self.audited["breaches"] = breaches.count("\n- ")
            self.ledger.notes["told"] = breaches.partition("\n")[0]
        self._follow_moved_code()

    def end(self) -> None:
        from pinlore_guard.gate import watch

        self._journal("end")
        watch.end(self._store, self._event.session)
        self._draft_handoff()

    def _prepare(self, verdict: "Verdict") -> None:
        """Give the context of a tool call that may run, and keep what the hook after it will need."""
        from pinlore_server.hooks import touching

        call: dict[str, Any] = {
            "edits": touching.expected_edits(self._store, self._plans, verdict.changes),
            "reads": touching.reads(self._store, self._event, self._plans),
        }
        if verdict.decision == "ask":
            call["asked"] = True
        elif "before" not in self._host.hears:
            call["advice"] = advice.put_by(verdict)
        else:
            call["served"], self._answer.context = True, verdict.text()
            if briefing := self._briefing():
                briefing.cover_code(self._focuses(call))
                self._give(briefing)
        self.ledger.calls[self._call_key()] = call

    def _unforeseen_call(self) -> dict[str, Any]:
        if not self._touches_files():
            return {}
        from pinlore_server.hooks import touching

        arguments = (self._store, self._event, self._plans)
        return {"edits": touching.past_edits(*arguments), "reads": touching.reads(*arguments)}

    def _focuses(self, call: dict[str, Any]) -> "list[Focus]":
        from pinlore_server.hooks import touching

        return touching.focuses(self._store, call["edits"], call["reads"])

    def _journal_command(self, command: str, *, shows_files: bool) -> bool:
        """Returns whether it seems to have failed."""
        ok, output, error = self._event.ok, self._event.text, ""
        # Without an exit code the output must tell, unless it is a file's text.
        if ok is False or (ok is None and not shows_files):
            from pinlore_memory.context import failures

            error = failures.excerpt(output) if ok is False or failures.error_lines(output) else ""
        # A heredoc holds a file's content, which the journal does not keep.
        shown = command.partition("\n")[0] if "<<" in command else command
        self._journal("command", command=cut(shown, _LONGEST_COMMAND), ok=ok, error=error or None)
        if ok is False or error:
            self.audited["failed"] = digest("".join(c for c in shown[:500] + error if not c.isdigit()))
        return "failed" in self.audited

    def _journal_files(self, call: dict[str, Any]) -> None:
        from pinlore_server.hooks.touching import hash_now

        for path, (before, symbols) in call["edits"].items():
            if (after := hash_now(self._store, path)) != (before or "absent"):
                outer = {name.rpartition(".")[0] for name in symbols or ()}
                innermost = [name for name in symbols or () if name not in outer]
                self._journal("edit", path=path, symbols=innermost[:20], before=before, after=after)
        for path in call["reads"]:
            self._journal("read", path=path)

    @cached_property
    def _plans(self) -> "list[Plan]":
        return plans_of(self._event.actions)

    def _touches_files(self) -> bool:
        return any(plan.reads or plan.written for plan in self._plans)

    def _call_key(self) -> str:
        # Not every host names its calls. A command's folder is left out, since its own `cd` may move it.
        actions: Sequence[object] = [
            a.command if isinstance(a, RunCommand) else a for a in self._event.actions
        ]
        return digest(ascii([self._event.agent, self._event.lines, actions]))

    def _is_unbriefed(self) -> bool:
        return f"unbriefed {self._event.agent}" in self.ledger.notes

    def _briefing(self) -> "Briefing | None":
        """None if no context is to be given now."""
        if self.audited.get("withheld") or self._event.moment not in self._host.hears:
            return None
        from pinlore_memory.context.briefing import Briefing

        briefing = Briefing(
            self._store,
            largest=self._host.largest - len(self._answer.context.encode(errors="replace")) - 2,
            seen=self.ledger.seen(self._event.agent),
            client=self._host.client,
            follow=False,
        )
        if self.ledger.notes.pop(f"unbriefed {self._event.agent}", False):
            briefing.cover_start()
        return briefing

    def _give(self, briefing: "Briefing | None") -> None:
        if briefing is None:
            return
        context = briefing.finish()
        self.notices += context.notices
        if context.text:
            self._answer.context = "\n\n".join(filter(None, (self._answer.context, context.text)))
            self.audited |= {
                "delivered": [memory.id for memory in context.memories],
                "tokens": context.tokens,
            }

    def _follow_moved_code(self) -> None:
        from pinlore_memory.context.following import follow_moved_code

        if self._store.project.in_use and not self._store.warnings:
            follow_moved_code(self._store, _SECONDS_FOR_FOLLOWING)

    def _draft_handoff(self) -> None:
        if self._store.project.in_use:
            from pinlore_memory.consolidation.drafts import draft_handoff

            draft_handoff(self._store, self._event.session)

    def _journal(self, name: str, **fields: object) -> None:
        event, store = self._event, self._store
        common = {"session": event.session, "client": self._host.client, "branch": store.branch}
        if not store.project.journal.append(name, **common, agent=event.agent or None, **fields):
            self.notices.append(f"Cannot write the journal in {store.project.private_dir}. Check the disk.")
