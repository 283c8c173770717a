"""Real WordPress on MariaDB, with shopplug's plugin and a stand-in for WooCommerce."""

import json
import os
import re
import shutil
import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager
from pathlib import Path

import pytest
import requests
from stores import number, woo_product

from shopplug.hooks.woocommerce.connection import plugin_zip
from shopplug.settings import Settings

ROOT = Path(__file__).parent.parent
SOURCE = Path(os.environ.get("WORDPRESS", ROOT / "build/wordpress"))
PATH = f"{os.environ['PATH']}:/usr/sbin"
CONFIG = """<?php
foreach (json_decode('%s') as $name => $value) define($name, $value);
$table_prefix = 'wp_';
require_once ABSPATH . 'wp-settings.php';
"""
INSTALL = r"""
require_once 'wp-admin/includes/upgrade.php';
wp_install('Tea & Co', 'admin', 'admin@example.com', true, '', 'password');
wp_create_user('ann', 'password', 'ann@example.com');
require ABSPATH . 'wp-admin/includes/class-wp-upgrader.php';
(new \Plugin_Upgrader(new \Automatic_Upgrader_Skin()))->install($given);
$GLOBALS['wpdb']->query('CREATE TABLE wp_woocommerce_api_keys (user_id int,
    description text, permissions text, consumer_key text, consumer_secret text,
    truncated_key text)');
"""
RESET = """
global $wpdb;
$wpdb->query("DELETE FROM wp_options WHERE option_name RLIKE 'shopplug|^woo_'");
$wpdb->query("DELETE FROM wp_usermeta WHERE meta_key LIKE '%shopplug%'");
$wpdb->query('DROP TABLE IF EXISTS wp_shopplug_outbox');
$wpdb->query('DELETE FROM wp_woocommerce_api_keys');
wp_cache_flush();
$plugins = ['shopplug/shopplug.php', 'woocommerce/woocommerce.php'];
update_option('active_plugins', $plugins);
update_option('home', $given);
update_option('permalink_structure', '');
update_option('woocommerce_currency', 'GBP');
"""


class WordPress:
    def __init__(self, folder, url):
        self.folder, self.url, self.log = folder, url, folder / "php.log"

    def run(self, code, given=None, first=""):
        """Run PHP in the site, as WP-Cron would. Gives what the code returns."""
        program = f"""namespace Shopplug\\Plugin; {first}
            $_SERVER['HTTP_HOST'] = '{self.url[7:]}'; $_SERVER['REQUEST_URI'] = '/';
            require 'wp-load.php'; require_once 'wp-admin/includes/admin.php';
            $given = json_decode($argv[1], true);
            echo "\\n", json_encode((function () use ($given) {{ {code} }})());"""
        done = subprocess.run(
            ["php", "-r", program, "--", json.dumps(given)],
            cwd=self.folder,
            capture_output=True,
            text=True,
            timeout=120,
        )
        assert done.returncode == 0, done.stdout + self.log.read_text()
        return json.loads(done.stdout.rpartition("\n")[2])

    def reset(self):
        self.run(RESET, self.url)
        self.log.write_text("")

    def complaints(self):
        """PHP's warnings and errors about the plugin."""
        return re.findall(
            r"PHP .*plugins/shopplug.*|.*database error.*", self.log.read_text()
        )

    def announce(self, topic, body):
        self.run("woo_announce(...$given);", [topic, body])

    def cron(self):
        self.run("do_action('shopplug_check_link');")


class Visitor(requests.Session):
    """A browser without scripts."""

    def __init__(self, site, user=None):
        super().__init__()
        self.url = site.url
        self.cookies.set("woo", os.urandom(8).hex())
        if user:
            self.sign_in(user)

    def sign_in(self, user):
        form = {"log": user, "pwd": "password"}
        self.post(f"{self.url}/wp-login.php", form, allow_redirects=False)

    def page(self, query=""):
        return self.get(f"{self.url}/{query}").text

    def settings(self, **form):
        """The plugin's screen, after sending one of its forms."""
        url = f"{self.url}/wp-admin/admin.php?page=shopplug"
        screen = self.get(url).text
        nonce = re.search(r'name="_wpnonce" value="(\w+)"', screen)[1]
        screen = self.post(url, form | {"_wpnonce": nonce}).text if form else screen
        return screen.partition('<div class="wrap">')[2]

    def fill(self, codes, *more):
        cart = [item(number(code)) for code in codes]
        self.post(self.url, {"cart": json.dumps([*cart, *more])})

    def cart(self):
        return (json.loads(self.page("?session")) or {}).get("cart", [])

    def check_out(self, email, ticked):
        nonce = re.search(r'"nonce":"(\w+)"', self.page("?checkout"))[1]
        answer = {True: "yes", False: "no", None: ""}[ticked]
        form = {"email": email, "answer": answer, "nonce": nonce}
        assert self.post(f"{self.url}/?wc-ajax=shopplug_answer", form).json()["success"]

    def place_order(self):
        """Gives the order's meta_data."""
        return self.post(self.url, {"order": 1}).json()


def item(product, quantity=1, variation=0, options=()):
    names = ("product_id", "quantity", "variation_id", "variation")
    return dict(zip(names, (product, quantity, variation, options or []), strict=True))


@contextmanager
def running(folder):
    tools = {name: shutil.which(name, path=PATH) for name in ("php", "mariadbd")}
    if not (all(tools.values()) and (SOURCE / "wp-load.php").exists()):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("The plugin needs php-cli, php-mysql, MariaDB and `.ci/wordpress`.")
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        address = probe.getsockname()
    site = WordPress(folder / "site", f"http://127.0.0.1:{address[1]}")
    data, sock = f"--datadir={folder}/db", folder / "db.sock"
    _copy(site, sock)
    options = ["--no-defaults", data, *["--user=root"] * (os.getuid() == 0)]
    subprocess.run(["mariadb-install-db", *options], check=True, capture_output=True)
    options += [f"--socket={sock}", "--skip-networking", "--skip-grant-tables"]
    with ExitStack() as stack:
        for command in (
            [tools["mariadbd"], *options, "--innodb-flush-log-at-trx-commit=0"],
            [
                "php",
                "-d",
                "opcache.enable_cli=1",
                "-S",
                site.url[7:],
                "-t",
                site.folder,
            ],
        ):
            process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
            stack.enter_context(process)
            stack.callback(process.terminate)
        _wait_for(socket.AF_UNIX, str(sock))
        _wait_for(socket.AF_INET, address)
        (archive := folder / "plugin.zip").write_bytes(plugin_zip(Settings()))
        installing = "define('WP_INSTALLING', true);"
        site.run(INSTALL, str(archive), installing)
        yield site


def _copy(site, sock):
    own = shutil.ignore_patterns("wp-config.php", "wp-content", ".htaccess")
    shutil.copytree(SOURCE, site.folder, symlinks=True, ignore=own)
    plugins = site.folder / "wp-content/plugins"
    for name in ("plugins/woocommerce", "mu-plugins", "themes"):
        (plugins.parent / name).mkdir(parents=True)
    shutil.copy(ROOT / "tests/platforms/woocommerce.php", plugins / "woocommerce")
    offline = "<?php add_filter('pre_wp_mail', '__return_true');"
    # Without an emoji font, this script would have the browser fetch pictures.
    offline += "remove_action('wp_head', 'print_emoji_detection_script', 7);"
    (plugins.parent / "mu-plugins/offline.php").write_text(offline)
    constants = {
        "DB_HOST": f"localhost:{sock}",
        "DB_NAME": "test",
        "DB_USER": "root",
        "DB_PASSWORD": "",
        "WP_SITEURL": site.url,
        "WP_DEBUG": True,
        "WP_DEBUG_DISPLAY": False,
        "WP_DEBUG_LOG": str(site.log),
        "WP_HTTP_BLOCK_EXTERNAL": True,
        "WP_ACCESSIBLE_HOSTS": "127.0.0.1",
        "DISABLE_WP_CRON": True,
        "FS_METHOD": "direct",
    }
    (site.folder / "wp-config.php").write_text(CONFIG % json.dumps(constants))
    site.log.touch()


def _wait_for(family, address):
    for _ in range(600):
        with socket.socket(family) as probe:
            if probe.connect_ex(address) == 0:
                return
        time.sleep(0.1)
    pytest.fail(f"Nothing listens at {address}.")


@pytest.fixture
def site(wordpress):
    for code in ("mug", "tea", "pot"):
        wordpress.announce("product.created", woo_product(code))
    return wordpress


@pytest.fixture
def ann(site):
    return Visitor(site)


@pytest.fixture
def admin(wordpress):
    return Visitor(wordpress, "admin")
