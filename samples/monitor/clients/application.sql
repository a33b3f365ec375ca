-- The application's own table, which says whose each client is.
CREATE TABLE clients (id TEXT PRIMARY KEY, owner TEXT NOT NULL);
CREATE INDEX clients_owner ON clients (owner);
