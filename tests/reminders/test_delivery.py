import json
import smtplib
import ssl
from contextlib import suppress
from urllib.parse import urlsplit

import flask
import pytest
import requests
import trustme
from admin.merchant import PASSWORD, Merchant
from aiosmtpd.smtp import AuthResult
from browsing import live
from click.testing import CliRunner
from mailing import leave, smtp_server
from werkzeug import Request, Response

from shopplug import ShopPlugError, signing
from shopplug.cli import main
from shopplug.doctor import examine
from shopplug.jobs import tick
from shopplug.privacy import unsubscribe
from shopplug.reminders import TryLaterError, remind, smtp, survey
from shopplug.store import notes, reminders

ANN, BOB = "ann@example.com", "bob@example.com"


@pytest.fixture(autouse=True)
def two_are_due(teashop, clock):
    leave(teashop, "ann")
    leave(teashop, "bob")
    clock.advance(hours=2)


def reasons(shop):
    return [decision.reason for decision in survey(shop)]


@pytest.mark.parametrize(
    ("reply", "afterwards"),
    [
        ("451 4.7.1 Greylisted", ""),
        ("421 Closing", ""),
        ("554 5.7.1 Relay access denied", ""),
        ("550 Relaying not permitted", ""),
        ("553 5.1.8 Sender address rejected: Domain not found", ""),
        ("530 Authentication required", ""),
        ("552 5.2.2 Mailbox full", ""),
        ("550 SMTP AUTH is required for message submission on port 587", ""),
        ("550 Requested action not taken: mailbox unavailable", ""),
        ("550 5.1.0 Address rejected", ""),
        ("550 5.7.1 Sender unknown user", ""),
        (f"550 5.1.1 <{ANN}>: User unknown in relay recipient table", "rejected"),
        ("550 No such user", "rejected"),
    ],
)
def test_only_a_rejected_recipient_is_suppressed(teashop, inbox, reply, afterwards):
    inbox.recipient_replies[ANN] = reply
    assert remind(teashop).sent == 1
    assert reasons(teashop) == [afterwards, "not_yet"]
    assert ANN not in str(notes.get(teashop.store.db, "remind"))
    inbox.recipient_replies.clear()
    remind(teashop)
    assert inbox.to == ([BOB] if afterwards else [BOB, ANN])


def test_retries_slow_down_and_count_for_nothing_until_one_goes(teashop, inbox, clock):
    inbox.on_message = lambda *_: "451 Try later"
    assert [remind(teashop).deferred for _ in range(3)] == [2, 2, 0]
    assert reminders.outcomes(teashop.store.db, 0, 10**11) == []
    inbox.on_message = lambda *_: None
    clock.advance(600)
    assert remind(teashop).sent == 2


def test_an_unconfirmed_email_is_not_repeated(teashop, inbox):
    inbox.on_message = lambda server, _: server.transport.abort()
    assert [remind(teashop).failed for _ in range(2)] == [2, 0]
    assert inbox.to == [ANN, BOB]
    assert reasons(teashop) == ["not_yet"] * 2


def test_a_refused_sender_stops_the_run_and_loses_nothing(teashop, inbox):
    inbox.sender_reply = "550 5.7.1 Not allowed"
    with pytest.raises(ShopPlugError, match="refused the sender"):
        remind(teashop)
    inbox.sender_reply = None
    assert remind(teashop).sent == 2


@pytest.mark.parametrize(
    ("at_the_end", "reply"),
    [
        (True, "554 Message rejected: Email address is not verified."),
        (True, "550 The from address does not match a verified Sender Identity."),
        (True, "550 5.4.5 Daily user sending limit exceeded."),
        (True, "554 5.2.0 STOREDRV.Submission.Exception:SubmissionQuotaExceeded"),
        (False, "550 SMTP AUTH is required for message submission on port 587"),
    ],
)
def test_all_twelve_go_once_the_senders_fault_is_mended(
    teashop, inbox, clock, at_the_end, reply
):
    names = ["ann", "bob", *"cdefghijkl"]
    for name in names[2:]:
        leave(teashop, name)
    clock.advance(hours=2)
    if at_the_end:
        inbox.on_message = lambda *_: reply
    else:
        inbox.recipient_replies = {f"{name}@example.com": reply for name in names}
    for _ in range(8):
        assert "Stopped" in tick(teashop).failed["remind"]
        clock.advance(60)
    inbox.on_message, inbox.recipient_replies, inbox.envelopes = lambda *_: None, {}, []
    tick(teashop)
    assert sorted(inbox.to) == [f"{name}@example.com" for name in names]


def test_emails_that_are_always_refused_hold_up_no_other(teashop, inbox, clock):
    for name in "cdefg":
        leave(teashop, name)
    clock.advance(hours=2)
    inbox.on_message = lambda _, mail: (
        None if mail.rcpt_tos[0][0] == "g" else "554 Spam"
    )
    for _ in range(2):
        tick(teashop)
    assert reasons(teashop)[-1] == "not_yet"


def test_addresses_that_were_wrongly_rejected_can_be_freed(teashop, inbox, clock):
    inbox.recipient_replies[ANN] = "550 5.1.1 User unknown"
    remind(teashop)
    unsubscribe(teashop, BOB)
    inbox.recipient_replies.clear()
    command = ["privacy", "free-rejected", "--db", str(teashop.path)]
    assert "freed: 1." in CliRunner().invoke(main, command).output
    clock.advance(days=8)
    for name in ("ann", "bob"):
        leave(teashop, name)
    clock.advance(hours=2)
    remind(teashop)
    assert inbox.to == [BOB, ANN]


def test_a_test_email_is_real_explains_a_refusal_and_records_nothing(teashop, inbox):
    command = ["remind", "--db", str(teashop.path), "--test", "owner@example.com"]
    before = list(teashop.store.db.conn.iterdump())
    assert CliRunner().invoke(main, command).exit_code == 0
    assert inbox.to == ["owner@example.com"]
    assert inbox.last["Subject"] == "[Test] You left something at Tea Shop"
    assert inbox.text.count("1 × ") == 2
    inbox.on_message = lambda *_: "554 Email address is not verified"
    refused = CliRunner().invoke(main, command)
    assert refused.exit_code == 1
    assert "not verified. Check that your mail service may send as" in refused.output
    assert list(teashop.store.db.conn.iterdump()) == before


def test_a_tick_without_the_shops_own_mailer_says_so(reopen):
    shop = reopen(SMTP_URL="")
    assert "due: 2, but there is no mailer" in tick(shop).failed["remind"]
    assert any("no mailer" in one.message for one in examine(shop) if one.is_fault)
    assert tick(shop, send=lambda email: None).done["remind"] == "Sent 2 reminders."
    assert not tick(shop).failed


def test_the_dashboard_warns_of_failing_mail_and_sends_a_test(reopen, inbox):
    shop = reopen(ADMIN_PASSWORD=PASSWORD)
    merchant = Merchant(shop).logs_in()
    inbox.sender_reply = "550 5.7.1 Not allowed"
    tick(shop)
    assert "refused the sender" in merchant.reads("/reminders")
    assert "was dropped" not in merchant.reads("/health")
    inbox.sender_reply = None
    merchant.posts("/reminders/test", address="owner@example.com")
    assert inbox.to == ["owner@example.com"]


def test_addresses_in_any_script_are_mailed(teashop, inbox, clock):
    leave(teashop, "c", email="c@straße.example")
    leave(teashop, "d", email="zoë@example.com")
    clock.advance(hours=2)
    remind(teashop)
    assert inbox.to[2:] == ["c@xn--strae-oqa.example", "zoë@example.com"]


def check_login(server, session, envelope, mechanism, login):
    server.event_handler.inbox.logins = True
    return AuthResult(success=tuple(login) == (b"me@shop", b"p/ss"), handled=False)


@pytest.fixture
def certificate(tmp_path, monkeypatch):
    """A server's TLS context, and a function that makes its authority trusted."""
    authority = trustme.CA()
    context = ssl.create_default_context(ssl.Purpose.CLIENT_AUTH)
    authority.issue_cert("127.0.0.1").configure_cert(context)
    authority.cert_pem.write_to_path(tmp_path / "ca.pem")
    return context, lambda: monkeypatch.setenv(
        "SSL_CERT_FILE", str(tmp_path / "ca.pem")
    )


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("scheme", ["smtp", "smtps"])
def test_a_bad_certificate_or_login_stops_the_run(reopen, certificate, scheme):
    context, trust = certificate
    tls = {"ssl_context": context, "auth_require_tls": False}
    tls = {"tls_context": context} if scheme == "smtp" else tls
    with smtp_server(authenticator=check_login, auth_required=True, **tls) as inbox:
        right = f"{scheme}://me%40shop:p%2Fss@{inbox.address}"
        with pytest.raises(ShopPlugError, match="certificate verify failed"):
            remind(reopen(SMTP_URL=right))
        assert not hasattr(inbox, "logins")
        trust()
        with pytest.raises(ShopPlugError, match="refused the login") as refusal:
            remind(reopen(SMTP_URL=right.replace("p%2Fss", "hunter2")))
        assert "hunter2" not in str(refusal.value)
        assert remind(reopen(SMTP_URL=right)).sent == 2


def test_a_password_never_goes_to_another_host_in_the_clear(reopen, monkeypatch):
    with smtp_server(authenticator=check_login, auth_require_tls=False) as inbox:
        shop = reopen(SMTP_URL=f"smtp://me%40shop:p%2Fss@{inbox.address}")
        with monkeypatch.context() as patch:
            patch.setattr(smtp, "THIS_HOST", ())
            with pytest.raises(ShopPlugError, match="not encrypted"):
                remind(shop)
        assert not hasattr(inbox, "logins")
        assert remind(shop).sent == 2


def test_a_relay_with_its_own_certificate_can_be_used_plainly(reopen, certificate):
    with smtp_server(tls_context=certificate[0]) as inbox:
        assert remind(reopen(SMTP_URL=f"smtp://{inbox.address}?starttls=no")).sent == 2


@pytest.mark.parametrize("url", ["hunter2", "smtp://me:hunter2/x@127.0.0.1", "smtp://"])
def test_a_malformed_smtp_url_is_explained_and_not_repeated(reopen, url):
    with pytest.raises(ShopPlugError, match="Write SMTP_URL as") as refusal:
        remind(reopen(SMTP_URL=url))
    assert "hunter2" not in str(refusal.value)


@pytest.mark.parametrize(
    ("error", "afterwards"),
    [
        (TryLaterError(), ""),
        (smtplib.SMTPRecipientsRefused({ANN: (550, b"5.1.1 Unknown")}), "rejected"),
        (TimeoutError(), "not_yet"),
    ],
)
def test_a_shops_own_function_can_deliver(reopen, error, afterwards):
    shop, sent = reopen(SMTP_URL=""), []

    def send(email):
        if email.to == ANN:
            raise error
        sent.append(email)

    remind(shop, send=send)
    assert [email.to for email in sent] == [BOB]
    assert sent[0].headers["List-Unsubscribe"] == f"<{sent[0].unsubscribe_url}>"
    assert reasons(shop) == [afterwards, "not_yet"]


@pytest.mark.parametrize(
    ("status", "afterwards"),
    [(204, "not_yet"), (503, ""), (504, "not_yet"), (410, "rejected")],
)
def test_a_mail_service_gets_signed_json(teashop, reopen, inbox, status, afterwards):
    bodies = []

    @Request.application
    def service(request):
        signing.check(
            teashop.settings.secret, request.data, request.headers, "reminder"
        )
        bodies.append(json.loads(request.data))
        return Response(status=status)

    with live(service) as url:
        shop = reopen(MAIL_WEBHOOK_URL=f"{url}/mail")
        remind(shop)
    assert [body["to"] for body in bodies] == [ANN, BOB]
    assert bodies[0]["lines"][0]["price"] == "9.50"
    assert "tea" in [card["product_id"] for card in bodies[0]["recommendations"]]
    assert reasons(shop) == [afterwards] * 2
    assert inbox.to == []


def refused(email):
    answer = requests.Response()
    answer.status_code = 401
    answer.raise_for_status()


@pytest.mark.parametrize(
    "send",
    [
        lambda email: __import__("no_such_mailer"),
        lambda email: {}["MAIL_KEY"],
        lambda email: email.recipient,
        lambda email: flask.render_template("outside_a_request.html"),
        refused,
    ],
)
def test_a_mailer_that_fails_before_it_sends_uses_up_no_email(teashop, clock, send):
    for _ in range(3):
        with suppress(ShopPlugError):
            assert remind(teashop, send=send).sent == 0
    clock.advance(hours=1)
    assert remind(teashop).sent == 2


def test_a_mailer_that_fails_after_it_sent_does_not_send_again(teashop):
    def send(email):
        server = urlsplit(teashop.settings.smtp_url)
        with smtplib.SMTP(server.hostname, server.port) as connection:
            connection.sendmail("shop@example.com", email.to, email.as_bytes())
        return {}["id"]

    with pytest.raises(ShopPlugError, match="Stopped"):
        remind(teashop, send=send)
    assert remind(teashop).sent == 1
