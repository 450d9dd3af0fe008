# frozen_string_literal: true

# ruby migrate.rb: runs the migrations in migrate/.
require 'active_record'
require 'active_support/all'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::Migrator.migrations_paths = ['migrate']
ActiveRecord::Tasks::DatabaseTasks.migrate
