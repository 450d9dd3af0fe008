# frozen_string_literal: true

# ruby migrate.rb: runs the migrations in migrate/.
require 'active_record'

ActiveRecord::Base.establish_connection(adapter: 'postgresql')
ActiveRecord::MigrationContext.new('migrate', ActiveRecord::SchemaMigration).migrate
