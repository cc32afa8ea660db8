"""The Team tab: each person's pace, agreement, gold score and overturned work."""

from collections.abc import Sequence
from functools import partial

from cfgtui.engine.analysis.agreement import Agreement
from cfgtui.engine.annotation.search_syntax import search_term
from cfgtui.engine.services import team
from cfgtui.engine.services.progress import Progress, progress
from cfgtui.engine.services.quality import agreement
from cfgtui.tui.app_context import Tab
from cfgtui.tui.formatting import format_bounds, format_count, format_percent, plain_text, pluralize
from cfgtui.tui.reports.tables import labelled_rows
from cfgtui.tui.screens.commands import open_command, run_command
from cfgtui.tui.screens.menu import Entries
from cfgtui.tui.screens.workspace.short_table import ShortTableScreen
from cfgtui.tui.widgets.table import Cell, Column, Row


class TeamScreen(ShortTableScreen):
    """The people are listed at once, and their figures follow."""

    TAB = Tab.TEAM
    TABLE_TITLE = "Team"
    DESCRIPTION = (
        "Each person's verdicts: in all, today, and on a working day. Agreed is the percentage of "
        "their blind verdicts that the other verifiers shared. Gold is how many gold items they "
        "got right. Overturned counts their verdicts that were set aside, and their approvals of "
        "what another then rewrote."
    )
    NEW_COMMANDS = ("assign", "gold add", "gold remove", "gold list", "progress", "agreement")
    COLUMNS = (
        Column("name", "person", 10, stretch=2),
        Column("items", "items", 6, is_number=True),
        Column("today", "today", 6, is_number=True),
        Column("pace", "a day", 6, is_number=True),
        Column("agreed", "agreed", 7, is_number=True),
        Column("gold", "gold", 7, is_number=True),
        Column("overturned", "overturned", 10, is_number=True),
        Column("holds", "works on", 10, stretch=3, optional=1),
    )

    _progress: Progress | None = None
    _agreement: Agreement | None = None

    async def read_rows(self) -> Sequence[Row]:
        """List everyone who has worked here, or has been given work."""
        context = self.app_context
        members = await context.run_listing(team.list_members, context.project, context.person)
        return [self._row(member) for member in members]

    async def reload(self) -> None:
        """Follow the claims, which change no result."""
        await super().reload_reports()

    async def reload_reports(self) -> None:
        """Count everyone's work again, and then measure their agreement."""
        context = self.app_context
        self._progress = await context.run_report(progress, context.project)
        await super().reload_reports()
        self._agreement = await context.run_report(agreement, context.project)
        await super().reload_reports()

    async def show_preview(self, row: Row | None) -> None:
        """Show a person's figures with their intervals, and their assignments."""
        if row is None:
            self.preview.show("", "")
            return
        member: team.Member = row.record
        facts = {
            column.heading: row.cells[column.name].text
            for column in self.COLUMNS[1:]
            if column.name in row.cells
        }
        facts |= {
            f"to {queue}": f"{pluralize(count, 'video')} assigned"
            for queue, count in member.assigned.items()
        }
        person = self._progress.people.get(member.name) if self._progress else None
        if person and person.gold:
            facts["gold"] += f", 95% interval {format_bounds(person.gold.ci, '.0%')}"
            if person.gold.singled_out:
                facts["gold"] += ". That is no better than approving everything."
        if person and person.qualifying:
            facts["round"] = "They have yet to pass the qualifying round."
        measures = self._agreement.people.get(member.name) if self._agreement else None
        if measures and measures.verdicts.alpha is not None:
            alpha = measures.verdicts
            facts["alpha"] = f"{alpha.alpha:.2f} {format_bounds(alpha.ci, '.2f')}"
        lines = labelled_rows([(name, plain_text(text)) for name, text in facts.items() if text])
        self.preview.show(lines, member.name, subject=member.name)

    async def actions(self) -> tuple[str, Entries]:
        """Offer to give these people work, or to take it from the first."""
        first, *others = (row.record.name for row in await self.chosen_rows())
        return ", ".join([first, *others]), {
            "assign videos": partial(
                open_command, self, "assign", person=[first], shared_with=others
            ),
            f"free the claims and assignments of {first}": partial(
                run_command, self, "unclaim", person=[first]
            ),
            f"list the work of {first}": partial(self.open_items, search_term("person", first)),
        }

    def _row(self, member: team.Member) -> Row:
        cells = {"name": Cell(member.name, "bold"), "holds": Cell(", ".join(member.holds))}
        if person := self._progress.people.get(member.name) if self._progress else None:
            counts = {"items": person.items, "today": person.today, "overturned": person.overturned}
            for name, count in {**counts, "pace": person.per_day}.items():
                if count is not None:
                    cells[name] = Cell(format_count(count), value=count)
            if gold := person.gold:
                text = f"{'! ' if gold.singled_out else ''}{gold.right}/{gold.n}"
                cells["gold"] = Cell(text, "red" if gold.singled_out else "", gold.accuracy)
        measures = self._agreement.people.get(member.name) if self._agreement else None
        if measures and (agreed := measures.verdicts.agreed) is not None:
            cells["agreed"] = Cell(f"{format_percent(agreed, 0)}%", value=agreed)
        return Row(member.name, cells, member)
