"""What panels and reminders earn: backtests, experiments and reports."""
