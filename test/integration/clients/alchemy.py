"""Uses the models of shop.py, once Alembic has made their tables."""

from datetime import UTC, datetime, timedelta

from shop import Item, Order
from sqlalchemy import create_engine, event, func, insert, select
from sqlalchemy.orm import Session

engine = create_engine("postgresql+psycopg://")
statements = []
event.listen(engine, "before_cursor_execute", lambda *arguments: statements.append(arguments[2]))

with Session(engine) as session:
    session.execute(insert(Order), [{"id": 1, "note": "fixture"}])
    order = Order(note="single", items=[Item()])
    session.add(order)
    session.commit()
    print("fixtures", session.get(Order, 1).note)
    print("single", len(session.get(Order, order.id).items))

    since = datetime.now(UTC) - timedelta(hours=1)
    recent = select(Order).where(Order.created_since(since))
    query = recent.compile(engine)
    plan = session.connection().exec_driver_sql(f"EXPLAIN {query}", query.params).scalars()
    print("uses_key", "Index Cond: (id >= " in "".join(plan))
    print("recent", len(session.scalars(recent).all()))
    print("created_at", order.created_at > since)
    print("fixture_time", session.get(Order, 1).created_at)

    statements.clear()
    orders = [Order(note=str(n), items=[Item()]) for n in range(10_000)]
    session.add_all(orders)
    session.flush()
    print("inserts", sum(text.startswith("INSERT INTO orders") for text in statements))
    stored = dict(session.execute(select(Order.id, Order.note)).all())
    print("matched", sum(stored[order.id] == order.note for order in orders))
    print("bulk", session.scalar(select(func.count()).select_from(Order).join(Item)))
    session.commit()
