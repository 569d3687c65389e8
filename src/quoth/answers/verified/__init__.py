"""Answers that an editor has published to the team, and the questions that still lack one."""
