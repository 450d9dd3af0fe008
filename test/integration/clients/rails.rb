# frozen_string_literal: true

# ruby rails.rb: runs after the manual's migration, beside its application_record.rb.
require './schema_file'
require './application_record'
require 'active_record/fixtures'
require 'fileutils'

class Order < ApplicationRecord
  has_many :items
end

class Item < ApplicationRecord
  belongs_to :order
end

connection = ActiveRecord::Base.connection
before = dump_schema
connection.execute('DROP TABLE items, orders')
load 'schema.rb'
puts "schema_reloads #{dump_schema == before}"

FileUtils.mkdir_p('fixtures')
File.write('fixtures/orders.yml', "first: {}\n")
File.write('fixtures/items.yml', "tea:\n  order: first\n")
ActiveRecord::FixtureSet.create_fixtures('fixtures', %w[orders items])
puts "fixtures #{Item.joins(:order).count}"
puts "fixture_time #{Order.first.created_at.inspect}"

order = Order.create!(items: [Item.new])
puts "single #{Order.find(order.id).items.count}"
puts "created_at #{order.created_at == Order.where(id: order.id).pick(Arel.sql('snowflake_timestamp(id)'))}"
puts "recent #{Order.joins(:items).created_since(1.hour.ago).count}"
puts "uses_key #{Order.created_since(1.hour.ago).explain.inspect.include?('Index Cond: (id >= ')}"
ids = Item.insert_all([{ order_id: order.id }] * 100).rows.flatten
puts "bulk #{Item.where(id: ids).count}"

connection.execute('CREATE TABLE notes (id bigint PRIMARY KEY DEFAULT snowflake_nextval())')
File.write('fixtures/notes.yml', "first: {id: 1}\n")
begin
  ActiveRecord::FixtureSet.create_fixtures('fixtures', %w[notes])
rescue ActiveRecord::StatementInvalid
  puts 'nextval_fixtures refused'
end

connection.execute('CREATE TABLE typed (id snowflake_id PRIMARY KEY)')
puts "typed_dumped #{dump_schema.include?('create_table "typed"')}"
