"""Emails to shoppers who left a basket."""

from shopplug.privacy import erase_personal_data, export_personal_data
from shopplug.reminders.content import Item, Reminder, reminder_for, restored_address
from shopplug.reminders.delivery import BadRecipientError, TryLaterError
from shopplug.reminders.due import REASONS, Decision, survey
from shopplug.reminders.message import Email, preview
from shopplug.reminders.run import RemindReport, missing_settings, remind
from shopplug.reminders.sample import send_test

__all__ = [
    "REASONS",
    "BadRecipientError",
    "Decision",
    "Email",
    "Item",
    "RemindReport",
    "Reminder",
    "TryLaterError",
    "erase_personal_data",
    "export_personal_data",
    "missing_settings",
    "preview",
    "remind",
    "reminder_for",
    "restored_address",
    "send_test",
    "survey",
]
