# frozen_string_literal: true

# Connects, so that a schema.rb can be loaded or written.
require 'active_record'
require 'active_support/all'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::Migration.verbose = false

# Writes schema.rb as "rails db:schema:dump" does, and returns its text.
def dump_schema
  ENV['SCHEMA'] = 'schema.rb'
  ActiveRecord::Tasks::DatabaseTasks.db_dir = '.'
  ActiveRecord::Tasks::DatabaseTasks.dump_schema(ActiveRecord::Base.connection_db_config, :ruby)
  File.read('schema.rb')
end
