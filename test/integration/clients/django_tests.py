"""Becomes shop/tests.py of a project that has the manual's field and migration."""

from django.db import connection
from django.forms import modelform_factory
from django.test import TestCase

from shop.models import Item, Order


class Keys(TestCase):
    fixtures = ["orders"]

    def test_fixture(self):
        self.assertEqual(Item.objects.get().order.id, 132271570948194304)

    def test_parent_saved_after_child_is_built(self):
        order = Order()
        item = Item(order=order)
        order.save()
        item.save()
        self.assertGreater(order.id, 2**53)
        self.assertEqual(Item.objects.get(id=item.id).order_id, order.id)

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
