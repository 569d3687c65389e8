"""The use cases: one function for each thing that a person can do, as (app, actor, request) -> result."""
