"""Driving the loop as the app does, without a terminal."""

import zlib

from mailtriage.mail.message import Message
from mailtriage.mail.sources import discover
from mailtriage.session.loop import Session
from mailtriage.session.workspace import Setup
from mailtriage.store.home import Home
from mailtriage.store.label_store import Label
from tests.support import answers


def open_session(home, *paths):
    session = Session(Setup(Home(home), discover(paths), {}, durable=False), seed=0)
    session.workspace.update_index()
    return session


def settle(session):
    """The message on screen, once the engine has nothing left to do."""
    while session.refine():
        pass
    session.next()
    while session.refine():
        pass
    return session.current


def truth(offer):
    return Label(answers()[Message(zlib.decompress(offer.copy.packed)).message_id])


def teach(session, keys):
    offers = []
    for _ in range(keys):
        offers.append(settle(session))
        session.label(truth(offers[-1]))
        session.next()
    settle(session)
    return offers
