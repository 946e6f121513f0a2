"""The filters that can be judged, by name."""

from mailtriage.learn.learner import Learner
from mailtriage.learn.svm import Svm


def learner_named(name: str) -> Learner:
    """The papers' filters are imported only when asked for: the network takes two seconds."""
    if name == "bayes":
        from mailtriage.learn.bayes import Bayes

        return Bayes()
    if name == "network":
        from mailtriage.learn.network import Network

        return Network()
    return Svm()
