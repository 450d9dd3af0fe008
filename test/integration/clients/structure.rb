# frozen_string_literal: true

# ruby structure.rb FROM TO FILE: copies a database's schema as "rails db:test:prepare" does.
require 'active_record'
require 'active_support/all'

from, to, file = ARGV
tasks = ActiveRecord::Tasks::DatabaseTasks
ActiveRecord::Base.establish_connection(adapter: 'postgresql', database: from)
tasks.structure_dump({ adapter: 'postgresql', database: from }, file)
tasks.structure_load({ adapter: 'postgresql', database: to }, file)
