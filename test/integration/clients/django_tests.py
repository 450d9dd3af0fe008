"""Becomes shop/tests.py of a project that has the manual's declarations."""

from datetime import timedelta

from django.db import connection
from django.forms import modelform_factory
from django.test import TestCase
from django.utils import timezone

from shop.models import Item, Order


class Keys(TestCase):
    fixtures = ["orders"]

    def test_fixture(self):
        self.assertEqual(Item.objects.get().order.id, 132271570948194304)

    def test_created_at(self):
        since = timezone.now() - timedelta(hours=1)
        order = Order.objects.create()
        self.assertGreater(order.created_at, since)
        self.assertIsNone(Order.objects.get(id=1).created_at)
        self.assertEqual(list(Order.created_since(since)), [order])

    def test_query_by_time_uses_the_key(self):
        self.assertIn("Index Cond: (id >= ", Order.created_since(timezone.now()).explain())

    def test_bulk(self):
        orders = Order.objects.bulk_create(Order() for _ in range(100))
        items = Item.objects.bulk_create(Item(order=order) for order in orders)
        found = Item.objects.filter(id__in=[item.id for item in items], order__in=orders)
        self.assertEqual(found.count(), 100)

    def test_form_does_not_ask_for_an_id(self):
        self.assertEqual(list(modelform_factory(Item, fields="__all__").base_fields), ["order"])

    def test_snowflake_id_is_a_string(self):
        with connection.cursor() as cursor:
            cursor.execute("SELECT 1::snowflake_id")
            self.assertEqual(cursor.fetchone(), ("1",))


def child_built_before_its_parent_is_saved():
    order = Order()
    item = Item(order=order)
    order.save()
    item.save()
    return order, Item.objects.get(id=item.id)


class Field(TestCase):
    def test_child_has_its_parent(self):
        order, item = child_built_before_its_parent_is_saved()
        self.assertGreater(order.id, 2**53)
        self.assertEqual(item.order_id, order.id)

    def test_unsaved_objects_differ(self):
        self.assertNotEqual(Order(), Order())


class PlainDefault(TestCase):
    def test_child_loses_its_parent_as_the_manual_warns(self):
        _, item = child_built_before_its_parent_is_saved()
        self.assertIsNone(item.order_id)

    def test_unsaved_objects_are_equal_as_the_manual_warns(self):
        self.assertEqual(Order(), Order())
