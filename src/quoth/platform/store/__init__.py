"""The database: engine, migrations, tables and the key that protects stored secrets."""
