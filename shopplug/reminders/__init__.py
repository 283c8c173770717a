"""Emails to shoppers who left a basket, and the personal data behind them."""

from shopplug.reminders.content import Item, Reminder, reminder_for
from shopplug.reminders.delivery import BadRecipientError, TryLaterError
from shopplug.reminders.due import REASONS, Verdict, survey
from shopplug.reminders.message import Email, preview
from shopplug.reminders.privacy import (
    erase_personal_data,
    export_personal_data,
    prune,
    resubscribe,
    unsubscribe,
)
from shopplug.reminders.run import RemindReport, missing_settings, remind

__all__ = [
    "REASONS",
    "BadRecipientError",
    "Email",
    "Item",
    "RemindReport",
    "Reminder",
    "TryLaterError",
    "Verdict",
    "erase_personal_data",
    "export_personal_data",
    "missing_settings",
    "preview",
    "prune",
    "remind",
    "reminder_for",
    "resubscribe",
    "survey",
    "unsubscribe",
]
