# frozen_string_literal: true

# ruby rails.rb: in a directory with migrate.rb, and the manual's migration in migrate/.
require './migrate'
require 'active_record/fixtures'
require 'fileutils'

ActiveRecord::Migration.verbose = false

class Order < ActiveRecord::Base
  has_many :items
end

class Item < ActiveRecord::Base
  belongs_to :order
end

def schema
  ENV['SCHEMA'] = 'schema.rb'
  ActiveRecord::Tasks::DatabaseTasks.db_dir = '.'
  ActiveRecord::Tasks::DatabaseTasks.dump_schema(ActiveRecord::Base.connection_db_config, :ruby)
  File.read('schema.rb')
end

before = schema
ActiveRecord::Base.connection.execute('DROP TABLE items, orders')
load 'schema.rb'
puts "schema_reloads #{schema == before}"

FileUtils.mkdir_p('fixtures')
File.write('fixtures/orders.yml', "first: {}\n")
File.write('fixtures/items.yml', "tea:\n  order: first\n")
ActiveRecord::FixtureSet.create_fixtures('fixtures', %w[orders items])
puts "fixtures #{Item.joins(:order).count}"

order = Order.create!(items: [Item.new])
puts "single #{Order.find(order.id).items.count}"
ids = Item.insert_all([{ order_id: order.id }] * 100).rows.flatten
puts "bulk #{Item.where(id: ids).count}"

ActiveRecord::Base.connection.execute('CREATE TABLE typed (id snowflake_id PRIMARY KEY)')
puts "typed_dumped #{schema.include?('create_table "typed"')}"
