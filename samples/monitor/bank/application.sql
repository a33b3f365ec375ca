-- The application's own tables, which the conditions read.
CREATE TABLE accounts (name TEXT PRIMARY KEY, locked BOOLEAN NOT NULL);
CREATE TABLE logins (session TEXT PRIMARY KEY, valid BOOLEAN NOT NULL);
