"""Three questions that a help desk asks of its tickets, and a run through them that leaves no rows behind."""

import os

from models import Company, Ticket, ticket_index
from sqlalchemy import create_engine, select, true
from sqlalchemy.orm import Session, aliased


def likely_duplicate(session: Session, company: Company, subject: str, body: str) -> Ticket | None:
    """The ticket to show someone who is about to file this one."""
    hit = ticket_index.search([subject, body], tenant=company.id, min_score=0.5, top=1)
    return session.scalar(select(Ticket).join(hit, hit.c.key == Ticket.id))


def solved_before(session: Session, ticket: Ticket) -> list[Ticket]:
    """Solved tickets that resemble this one, best first."""
    solved = select(Ticket.id).where(Ticket.company_id == ticket.company_id, Ticket.solved)
    hit = ticket_index.similar_to(ticket.id, among=solved, top=3)
    return list(session.scalars(select(Ticket).join(hit, hit.c.key == Ticket.id).order_by(hit.c.rank)))


def queue(session: Session, company: Company) -> list[tuple[str, str | None]]:
    """The subject of each open ticket, and of its nearest neighbour, in one query."""
    neighbour = aliased(Ticket)
    hit = ticket_index.similar_to(Ticket.id, top=1)
    rows = session.execute(
        select(Ticket.subject, neighbour.subject)
        .select_from(Ticket)
        .outerjoin(hit, true())
        .outerjoin(neighbour, neighbour.id == hit.c.key)
        .where(Ticket.company_id == company.id, ~Ticket.solved)
        .order_by(Ticket.id)
    )
    return [(subject, nearest) for subject, nearest in rows]


def main() -> None:
    with Session(create_engine(os.environ["HELPDESK_DB"])) as session:
        bakery, garage = Company(name="Bakery"), Company(name="Garage")
        session.add_all([bakery, garage])
        session.flush()
        tickets = [
            Ticket(company_id=company.id, subject=subject, body=body, solved=solved)
            for company, subject, body, solved in [
                (bakery, "Receipt printer jams", "Paper sticks in the printer at the till.", True),
                (bakery, "Forgot my password", "The reset email never arrives.", True),
                (bakery, "Label printer is offline", "It has paper but prints no labels.", False),
                (bakery, "Oven timer drifts", "Loaves come out too dark.", False),
                (garage, "Password reset email", "It never arrives.", False),
            ]
        ]
        session.add_all(tickets)
        session.flush()

        if duplicate := likely_duplicate(session, bakery, "Password reset email", "It never arrives."):
            print(f"Already reported: {duplicate.subject}")
        for ticket in solved_before(session, tickets[2]):
            print(f"Solved before: {ticket.subject}")
        for subject, nearest in queue(session, bakery):
            print(f"Open: {subject} (nearest: {nearest or 'none'})")
        session.rollback()


if __name__ == "__main__":
    main()
