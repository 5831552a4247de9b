# start ADDRESS   check that the key is for ADDRESS, wait for tor, then run Onionbalance
# ready           succeed once Onionbalance has published the service
# alive           fail if Onionbalance has started and no longer answers
#
# Comments and blank lines are not rendered.
import json
import os
import socket
import sys
import time

ETC = "/etc/precast"
CONTROL_SOCKET = "/run/tor/control/socket"
STATUS_SOCKET = "/run/tor/onionbalance"


def status():
    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(STATUS_SOCKET)
        return json.load(connection.makefile())["services"][0]


# The probes run often, so only "start" pays for the other imports.
if sys.argv[1] == "ready":
    sys.exit(not os.path.exists(STATUS_SOCKET) or not status()["publishAttemptFirstDescriptor"])
if sys.argv[1] == "alive":
    sys.exit(os.path.exists(STATUS_SOCKET) and not status())

import random

import stem.control
from onionbalance import manager
from onionbalance.hs_v3 import descriptor, params, tor_ed25519
from stem.client.datatype import LinkByFingerprint
from stem.descriptor.hidden_service import HiddenServiceDescriptorV3


def check_key(key, pin):
    try:
        public = tor_ed25519.load_tor_key_from_disk(key).public_key().public_bytes()
    except ValueError:
        sys.exit("not starting Onionbalance: the key is not an hs_ed25519_secret_key file")
    address = HiddenServiceDescriptorV3.address_from_identity_key(public)
    if address != pin:
        sys.exit(f"not starting Onionbalance: the key is for {address}, but {pin} is pinned")


# Onionbalance exits unless tor has a consensus.
def wait_for_tor():
    print("waiting for tor to bootstrap", flush=True)
    while True:
        try:
            tor = stem.control.Controller.from_socket_file(CONTROL_SOCKET)
            break
        except stem.SocketError:
            time.sleep(1)
    tor.authenticate()
    while "PROGRESS=100" not in tor.get_info("status/bootstrap-phase"):
        time.sleep(1)
    return tor


# Onionbalance does not notice that tor has restarted, so it starts afresh too.
def exit_with_tor(_, state, __):
    if state == stem.control.State.CLOSED:
        os.write(2, b"tor has stopped\n")
        os._exit(1)


def relay_of(point):
    return next(link.fingerprint for link in point.link_specifiers if isinstance(link, LinkByFingerprint))


# A client tells introduction points apart by their relays. Of two on one relay it never
# sees the second fail, so it would not fetch a new descriptor once their pods are gone.
def choose_on_different_relays(backends, count):
    chosen = {}
    for points in backends.intro_points * params.N_INTROS_PER_INSTANCE:
        free = [point for point in points if relay_of(point) not in chosen]
        if free:
            point = random.choice(free)
            chosen[relay_of(point)] = point
    return random.sample(list(chosen.values()), min(count, len(chosen)))


if os.path.exists(STATUS_SOCKET):
    os.remove(STATUS_SOCKET)

with open(ETC + "/key/secret", "rb") as file:
    key = file.read()
check_key(key, sys.argv[2])
# config.yaml names standard input as the key's file. So Onionbalance reads the
# bytes that were checked, even if the Secret changes, and tor never sees them.
memory = os.memfd_create("key")
os.write(memory, key)
os.dup2(memory, 0)

tor = wait_for_tor()
tor.add_status_listener(exit_with_tor)

# By default a new backend pod can go unpublished for 15 minutes. No option changes that.
params.INITIAL_CALLBACK_DELAY = 10
params.FETCH_DESCRIPTOR_FREQUENCY = 30
params.PUBLISH_DESCRIPTOR_CHECK_FREQUENCY = 15
descriptor.IntroductionPointSetV3.choose = choose_on_different_relays

sys.argv[1:] = ["--config", ETC + "/config/config.yaml", "--socket", CONTROL_SOCKET]
if tor.get_conf("TestingTorNetwork") == "1":
    sys.argv.append("--is-testnet")
manager.main()
