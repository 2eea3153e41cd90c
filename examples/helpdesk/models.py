"""Tickets of several companies in one table. Each company's tickets are a corpus of their own."""

from sqlalchemy import ForeignKey, Text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

from simsearch import SearchIndex


class Base(DeclarativeBase):
    pass


class Company(Base):
    __tablename__ = "companies"

    id: Mapped[int] = mapped_column(primary_key=True)
    name: Mapped[str] = mapped_column(Text, unique=True)


class Ticket(Base):
    __tablename__ = "tickets"

    id: Mapped[int] = mapped_column(primary_key=True)
    company_id: Mapped[int] = mapped_column(ForeignKey(Company.id), index=True)
    subject: Mapped[str] = mapped_column(Text)
    body: Mapped[str] = mapped_column(Text)
    solved: Mapped[bool] = mapped_column(default=False)


ticket_index = SearchIndex("tickets", Ticket.subject, Ticket.body, weights=[2, 1], tenant=Ticket.company_id)
