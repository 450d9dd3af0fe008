"""Runs beside models.py, which is the manual's declaration."""

from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from models import Base
from sqlalchemy import ForeignKey, create_engine, event, func, insert, select
from sqlalchemy.orm import Mapped, Session, mapped_column, relationship


class Order(Base):
    __tablename__ = "orders"
    note: Mapped[str]
    items: Mapped[list["Item"]] = relationship()


class Item(Base):
    __tablename__ = "items"
    order_id: Mapped[int] = mapped_column(ForeignKey("orders.id"))


engine = create_engine("postgresql+psycopg://")
Base.metadata.create_all(engine)
statements = []
event.listen(engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))

with Session(engine) as session:
    session.execute(insert(Order), [{"id": 1, "note": "fixture"}])
    order = Order(note="single", items=[Item()])
    session.add(order)
    session.commit()
    print("fixtures", session.get(Order, 1).note)
    print("single", len(session.get(Order, order.id).items))

    statements.clear()
    orders = [Order(note=str(n), items=[Item()]) for n in range(10_000)]
    session.add_all(orders)
    session.flush()
    print("inserts", sum(text.startswith("INSERT INTO orders") for text in statements))
    stored = dict(session.execute(select(Order.id, Order.note)).all())
    print("matched", sum(stored[order.id] == order.note for order in orders))
    print("bulk", session.scalar(select(func.count()).select_from(Order).join(Item)))
    session.commit()

with engine.connect() as connection:
    context = MigrationContext.configure(connection, opts={"compare_server_default": True})
    print("pending", len(compare_metadata(context, Base.metadata)))
