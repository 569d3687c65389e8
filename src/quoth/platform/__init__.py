"""What every feature stands on: tables, jobs, identity, access and metering."""
