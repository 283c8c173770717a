"""The settings that the dashboard can change, as it names them."""

#: Each form's settings, with their labels and hints.
FORMS = {
    "Your shop": {
        "shop_name": ("Name", "Shown here and in reminders."),
        "currency": ("Currency", "Such as EUR. Leave it empty to follow your orders."),
        "locale": (
            "Language and country",
            "Such as en_GB or de, for cards and emails.",
        ),
        "timezone": ("Time zone", "For the days of reports and rules. Empty is UTC."),
    },
    "Reminders": {
        "mail_from": ("Sender", "Such as Your Shop <hello@shop.example>."),
        "postal_address": ("Postal address", "Printed at the foot of each email."),
        "remind_after": ("Remind after", "One time for each email. Empty is 1h,24h."),
        "quiet_hours": ("Quiet hours", "No email goes then, such as 22:00-07:00."),
        "discount_code": ("Discount code", "Make it in your shop first."),
    },
}
LABELS = {name: said[0] for form in FORMS.values() for name, said in form.items()}
